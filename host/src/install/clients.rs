//! Ready configuration for the common MCP clients.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::system::home::{HOME_VARIABLE, Home};
use crate::system::output::say;

pub fn print(program: &Path) -> Result<()> {
    let program = program.to_string_lossy();
    let mut server = json!({ "command": program, "args": ["mcp"] });
    let mut words = vec!["mcp", "add", "tablane"];
    let variable = Home::chosen()?.map(|folder| {
        server["env"] = json!({ HOME_VARIABLE: folder.to_string_lossy() });
        format!("{HOME_VARIABLE}={}", folder.display())
    });
    words.extend(variable.iter().flat_map(|variable| ["--env", variable]));
    words.extend(["--", &program, "mcp"]);
    let add = shlex::try_join(words)?;
    say!("\n3. Give it to your agent.")?;
    say!("  Claude Code:\n    claude {add}")?;
    say!("  Codex:\n    codex {add}")?;
    say!(
        "  Claude Desktop (claude_desktop_config.json) and Cursor (~/.cursor/mcp.json):\n    {}",
        json!({ "mcpServers": { "tablane": server } })
    )?;
    server["type"] = json!("stdio");
    say!("  VS Code (.vscode/mcp.json):\n    {}", json!({ "servers": { "tablane": server } }))?;

    Ok(())
}
