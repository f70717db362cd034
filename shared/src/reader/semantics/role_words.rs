//! The words that callers use for roles.

use super::roles::Role;

/// Callers know the tags better than the roles, and a person cannot tell some roles apart.
pub fn roles_called(word: &str) -> Vec<Role> {
    use Role::*;
    match word {
        "a" => vec![Link],
        "aside" | "sidebar" => vec![Complementary],
        "cell" | "td" => vec![Cell, GridCell, RowHeader, ColumnHeader],
        "checkbox" => vec![Checkbox, Switch, MenuItemCheckbox],
        "dialog" | "modal" => vec![Dialog, AlertDialog],
        "editor" | "textarea" => vec![Textbox],
        "field" | "input" | "label" | "placeholder" => {
            vec![Textbox, Searchbox, Spinbutton, Combobox, Slider, Checkbox, Radio, File]
        }
        "fieldset" => vec![Group],
        "footer" => vec![ContentInfo],
        "header" => vec![Banner],
        "iframe" => vec![Frame],
        "img" => vec![Image],
        "item" | "li" => vec![ListItem, TreeItem, MenuItem, Option],
        "menuitem" => vec![MenuItem, MenuItemCheckbox, MenuItemRadio],
        "nav" => vec![Navigation],
        "select" | "dropdown" => vec![Combobox, Listbox],
        "table" | "grid" => vec![Table, Grid, TreeGrid],
        "textbox" | "searchbox" => vec![Textbox, Searchbox],
        "tr" => vec![Row],
        _ => Role::from_name(word).filter(|role| !matches!(role, Generic | None | Mark)).into_iter().collect(),
    }
}

pub fn is_role(word: &str) -> bool {
    !roles_called(word).is_empty()
}
