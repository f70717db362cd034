//! The form of each step, for `help` and for the message about a bad line.

pub(super) const NEXT_JOB: &str = "---";
pub(super) const NEXT_JOB_FORM: &str = "--- [tab ID]";

/// The steps of a kind, their form, and what the form does not say.
const STEPS: &[(&str, &str, &str)] = &[
    ("goto", "goto URL", "A path such as /admin stays on the site."),
    ("back forward reload", "back | forward | reload", ""),
    ("click dblclick rightclick hover", "click|dblclick|rightclick|hover TARGET [Shift|Control|Alt|Meta]", ""),
    (
        "fill",
        "fill TARGET 'text' [submit]",
        "Replaces all of a field, editor, slider, date or grid cell, and reads it back.",
    ),
    ("select", "select TARGET 'option' ['another']", "Opens any kind of list, and chooses."),
    ("check uncheck", "check|uncheck TARGET", ""),
    ("type", "type [TARGET] 'text' [submit]", "Sends each key, at the caret."),
    ("press", "press KEY [KEY…] [in TARGET]", "As Enter, ArrowDown or Control+s."),
    ("highlight", "highlight 'words' [in TARGET] [nth N]", "Selects that text; then type, or press Control+b."),
    ("drag", "drag TARGET to TARGET", "Either end may be a point."),
    ("scroll", "scroll TARGET | scroll up|down|left|right|top|bottom [PIXELS] [in TARGET]", ""),
    ("upload", "upload TARGET 'path' ['another']", ""),
    (
        "dialog",
        "dialog accept|dismiss ['text']",
        "Answers the confirm or prompt of the step before, or else the next one.",
    ),
    (
        "wait",
        "wait [gone] TARGET [20s] | wait 2s",
        "Any part of the visible text counts. It stops the script after 10 s.",
    ),
    ("close", "close", "Closes the tab."),
    ("read text", "read|text [TARGET]", "The scene, or the main content as Markdown."),
    ("find", "find 'words'", "The matching lines. It scrolls a list that draws only some rows."),
    ("more", "more", "Goes on with a cut read."),
    ("screenshot", "screenshot [TARGET] [full] [marks]", ""),
    (
        "console network",
        "console|network ['words']",
        "network leaves out static files that came; `network all` has them.",
    ),
    ("request", "request N|'part of URL'", "Its headers and bodies."),
    ("inspect", "inspect [TARGET]", "Its HTML, box and styles, and what overflows or covers it."),
    (
        "table",
        "table [TARGET] [next TARGET] [to 'FILE.csv|.json']",
        "All rows of a table, grid or list of cards, across pages.",
    ),
    (
        "emulate",
        "emulate phone|desktop 390x844 dark|light locale de-DE timezone Europe/Oslo at LAT,LON offline|online reset",
        "Any of these. They add to the earlier ones.",
    ),
    ("pdf", "pdf to 'FILE'", "Prints the page. To read a PDF, go to it and use text or find."),
    ("download", "download TARGET|URL to 'FILE'", ""),
    (
        "ask",
        "ask 'message' [until TARGET | until granted]",
        "Hands the tab to the operator, as to sign in, or waits for a grant that was refused. Repeat it to wait on.",
    ),
    (NEXT_JOB, NEXT_JOB_FORM, "Begins a job that runs even if the one before stopped, in a new tab or in that one."),
    ("help", "help [STEP]", ""),
];

const TARGETS: &str = "A TARGET is 'words', role:'words', a role alone, css:'selector', a node id or X,Y on the last \
screenshot; then `in TARGET` for a row, dialog or section, and `nth N`. Any read takes `to 'FILE'`. A leading ? makes a step optional; # starts a comment.";

fn entry(step: &str) -> Option<&(&str, &str, &str)> {
    STEPS.iter().find(|(names, ..)| names.split(' ').any(|name| name == step))
}

pub(super) fn form_of(step: &str) -> Option<&str> {
    entry(step).map(|(_, form, _)| *form)
}

pub(super) fn step_names() -> String {
    STEPS.iter().map(|(names, ..)| *names).collect::<Vec<_>>().join(" ")
}

pub fn help(step: Option<&str>) -> Vec<String> {
    let line = |(_, form, more): &(&str, &str, &str)| {
        if more.is_empty() { (*form).to_owned() } else { format!("{form}  # {more}") }
    };
    step.and_then(entry)
        .map_or_else(|| STEPS.iter().map(line).chain([TARGETS.to_owned()]).collect(), |found| vec![line(found)])
}
