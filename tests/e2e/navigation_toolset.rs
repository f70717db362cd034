//! The `navigation` toolset.

use tablane_tests::*;

in_both_browsers!(each_tool_returns_a_summary_a_map_and_a_marked_picture);

fn each_tool_returns_a_summary_a_map_and_a_marked_picture(browser: Browser) {
    let (home, site) = (Home::new(), Site::start());
    let agent = home.agent().browser(browser).args(&["--tools", "navigation"]).start();
    assert_eq!(agent.tool_names(), ["navigate_to", "go_back", "go_forward", "refresh_page", "scroll"]);
    let view = |tool: &str, arguments: Value| {
        let reply = agent.call(tool, arguments);
        assert!(!reply.is_error && reply.images.len() == 1 && reply.json()["summary"].is_string(), "{}", reply.text);
        reply.json()
    };
    let names = |view: &Value| {
        view["elements"]
            .as_array()
            .unwrap()
            .iter()
            .map(|element| element["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let long =
        site.page("/long", "<button>Top</button><div style='height:9000px;width:4000px'></div><button>End</button>");
    let first = view("navigate_to", json!({"url": long}));
    assert_eq!(names(&first), ["Top"]);
    assert!(["nodeId", "role", "x", "y", "width", "height"].iter().all(|key| !first["elements"][0][key].is_null()));
    assert_eq!(view("go_back", json!({}))["documentId"], first["documentId"]);

    let scroll = |arguments: Value| view("scroll", arguments)["scroll"].clone();
    assert_eq!(scroll(json!({}))["y"], 500);
    for (direction, amount, x, y) in [
        ("up", "small", 0, 300),
        ("down", "large", 0, 1300),
        ("down", "123", 0, 1423),
        ("right", "medium", 500, 1423),
        ("left", "500", 0, 1423),
        ("down", "top", 0, 0),
    ] {
        let at = scroll(json!({"direction": direction, "amount": amount}));
        assert_eq!([&at["x"], &at["y"]], [x, y], "{direction} {amount}");
    }
    let (viewport, paged) =
        (first["screenshot"]["height"].as_i64().unwrap(), scroll(json!({"amount": "page"}))["y"].as_i64().unwrap());
    assert!((viewport - 20..=viewport).contains(&paged), "{paged} of {viewport}");
    assert_eq!(names(&view("scroll", json!({"amount": "bottom"}))), ["End"]);
    assert_eq!(agent.err("scroll", json!({"amount": "lots"}))["code"], "invalid_arguments");

    let app = "<body style='margin:0;overflow:hidden'><nav style='height:40px;overflow:auto'><p style='height:400px'>Menu</nav>
               <main style='height:calc(100vh - 40px);overflow:auto'><div style='height:5000px'>Feed</div><button>More</button></main>";
    let app = site.page("/app", app);
    view("navigate_to", json!({"url": app}));
    assert_eq!(names(&view("scroll", json!({"amount": "bottom"}))), ["More"]);
    assert_eq!(view("go_back", json!({}))["url"], long);
    let forward = view("go_forward", json!({}));
    assert_eq!(forward["url"], app);
    assert_ne!(view("refresh_page", json!({}))["documentId"], forward["documentId"]);
    assert_eq!(
        names(&view("navigate_to", json!({"url": format!("file://{}", home.write("a.html", "<a href=#>Local</a>"))}))),
        ["Local"]
    );
    assert_eq!(view("navigate_to", json!({"url": "about:blank"}))["elements"], json!([]));
}
