//! `mrsim schema`, `completions` and `man`: what editors and shells need to know.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Command, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;

use super::output::print;

#[derive(Subcommand)]
pub(super) enum Aid {
    /// Print the JSON Schema with which editors complete scenarios
    #[command(after_help = "Examples:
  mrsim schema > mrsim.schema.json

Then start a scenario with the line #:schema ./mrsim.schema.json")]
    Schema,
    /// Print a shell's completions
    #[command(after_help = "Examples:
  mrsim completions bash > ~/.local/share/bash-completion/completions/mrsim
  mrsim completions fish > ~/.config/fish/completions/mrsim.fish")]
    Completions {
        /// Which shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
    /// Print the manual page
    #[command(after_help = "Examples:
  mrsim man | man -l -
  mrsim man > ~/.local/share/man/man1/mrsim.1")]
    Man,
}

impl Aid {
    pub(super) fn execute(self, mut command: Command) -> Result<ExitCode> {
        // Gathered first, since the generator of completions panics at a closed pipe.
        let mut text = Vec::new();
        match self {
            Self::Schema => writeln!(text, "{:#}", crate::scenario::schema().as_value())?,
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut command, "mrsim", &mut text)
            }
            Self::Man => write_manual(command, &mut text)?,
        }
        print(|out| out.write_all(&text))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// One page, with a section for each subcommand.
fn write_manual(command: Command, out: &mut Vec<u8>) -> io::Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let page = Man::new(command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    out.extend(body(&command)?.bytes());
    for subcommand in command.get_subcommands() {
        let mut synopsis = Vec::new();
        Man::new(subcommand.clone()).render_synopsis_section(&mut synopsis)?;
        let section = String::from_utf8_lossy(&synopsis).into_owned() + &body(subcommand)?;
        let title = subcommand.get_name().to_uppercase();
        write!(out, ".SH \"MRSIM {title}\"\n{}", section.replace(".SH ", ".SS "))?;
    }
    Ok(())
}

fn body(command: &Command) -> io::Result<String> {
    let (page, mut text) = (Man::new(command.clone()), Vec::new());
    page.render_description_section(&mut text)?;
    page.render_options_section(&mut text)?;
    page.render_extra_section(&mut text)?;
    let text = String::from_utf8_lossy(&text);
    Ok(text.replace(".SH EXTRA\nExamples:", ".SH EXAMPLES\n.nf") + ".fi\n")
}
