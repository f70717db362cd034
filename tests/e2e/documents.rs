//! PDFs, and whatever is saved to a file.

use std::fs;

use tablane_tests::*;

in_both_browsers!(a_pdf_is_read_in_a_tab_and_in_a_frame, reads_and_downloads_are_saved_whole);

/// A PDF with these lines on its pages. `trailer` adds to its last dictionary.
fn pdf_of(pages: &[Vec<String>], trailer: &str) -> Vec<u8> {
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    for lines in pages {
        let text = format!(
            "BT /F 12 Tf 50 750 Td {}ET",
            lines.iter().map(|line| format!("({line}) Tj 0 -20 Td ")).collect::<String>()
        );
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents {} 0 R>>",
            objects.len() + 2
        ));
        objects.push(format!("<</Length {}>>\nstream\n{text}\nendstream", text.len()));
    }
    let (mut file, mut places) = ("%PDF-1.4\n".to_owned(), "0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(&objects) {
        places += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let size = objects.len() + 1;
    format!(
        "{file}xref\n0 {size}\n{places}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into_bytes()
}

fn a_pdf_is_read_in_a_tab_and_in_a_frame(browser: Browser) {
    let pages: Vec<Vec<String>> =
        (1..=4).map(|page| (1..=20).map(|line| format!("Clause {page}x{line} of the lease")).collect()).collect();
    for lane in Lane::BOTH {
        let (site, lease) = (Site::start(), pdf_of(&pages, ""));
        site.respond(
            "/",
            Response::html("<a href=/lease>Lease</a>").header("set-cookie", "tenant=1; SameSite=Strict; HttpOnly"),
        );
        site.handle("/lease", move |request| {
            match request.header("cookie").is_some_and(|cookie| cookie.contains("tenant=1")) {
                true => Response::new("application/pdf", lease.clone()),
                false => Response::html("Sign in").status(403),
            }
        });
        let page = Fixture::on(browser, lane, site, "/");
        assert_eq!(
            page.run("click 'Lease'\nfind 'clause 3x17'")["reads"][0]["text"],
            "page 3: Clause 3x17 of the lease"
        );
        let parts = page.read_to_end(json!({"mode": "text", "maxTokens": 300}));
        let whole: Vec<&str> = parts.iter().flat_map(|part| part["text"].as_str().unwrap().lines()).collect();
        assert!(parts.len() > 1 && whole.len() == 84 && whole[21] == "## Page 2 of 4", "{whole:?}");
        let shot = page.call("BrowserGoto", json!({"url": page.site.url("/lease"), "read": "screenshot"}));
        assert_eq!(shot.images.len(), 1, "{}", shot.text);
        for frame in ["<iframe src=/lease></iframe>", "<object data=/lease type=application/pdf></object>"] {
            page.show(&format!("<h1>Your papers</h1>{frame}"));
            // A page waits only a moment for what is embedded in it.
            eventually(|| page.read(json!({"mode": "text"})).to_string().contains("Clause 1x1 ").then_some(()));
            assert_contains(page.read(json!({"query": "4x20"})).to_string(), "page 4: Clause 4x20");
        }
    }
    let page = Fixture::automation(browser, "Start");
    let lock = format!("/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{0}>/U<{0}>>>/ID[<00><00>]", "ab".repeat(32));
    for (file, words) in [
        (pdf_of(&[vec![]], ""), "scanned"),
        (pdf_of(&pages, &lock), "encrypted"),
        (b"%PDF-1.4 and so on".into(), "broken"),
    ] {
        let url = page.site.respond(&format!("/{words}"), Response::new("application/pdf", file));
        assert_contains(
            page.ok("BrowserGoto", json!({"url": url, "read": "text"}))["read"]["remark"].to_string(),
            words,
        );
    }
}

fn reads_and_downloads_are_saved_whole(browser: Browser) {
    let paragraphs: String = (0..400)
        .map(|number| format!("<p>Paragraph {number} of a long and winding report on the tides.</p>"))
        .collect();
    let export = "<button onclick=\"Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'e.csv' }).click()\">Export</button>";
    let page = Fixture::automation(
        browser,
        &format!("<a href=/data.bin>Data</a>{export}<main style='font-size:8px'>{paragraphs}</main>"),
    );
    page.site.respond("/data.bin", Response::new("application/octet-stream", [0, 255, 7]));
    let saved = |step: &str, name: &str| {
        let file = page.run(&format!("{step} to 'saved/{name}'"))["reads"][0]["saved"].take();
        let content = fs::read(file["path"].as_str().unwrap()).unwrap();
        assert_eq!(file["bytes"], content.len());
        content
    };
    assert_contains(String::from_utf8(saved("text", "report.md")).unwrap(), "Paragraph 399");
    let png = saved("screenshot full", "page.png");
    assert!(png.starts_with(b"\x89PNG") && u32::from_be_bytes(png[20..24].try_into().unwrap()) > 5000);
    assert_eq!([saved("download 'Data'", "a.bin"), saved("download /data.bin", "a.bin")], [[0, 255, 7]; 2]);
    assert_eq!(saved("download 'Export'", "e.csv"), b"a,b");
    assert_eq!(page.run_err("download /missing to 'saved/none'")["code"], "navigation_failed");
    if browser == Browser::Chromium {
        let url = page.site.respond("/printed", Response::new("application/pdf", saved("pdf", "page.pdf")));
        assert_contains(
            page.run(&format!("goto {url}\nfind 'Paragraph 399'")).to_string(),
            "Paragraph 399 of a long and winding report",
        );
        page.show("<input aria-label='Card number' value='4111 1111 1111 1111'>");
    }
    assert_eq!(page.run_err("pdf to 'saved/other.pdf'")["code"], "unsupported");
}
