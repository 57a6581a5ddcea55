//! Standard output and standard error. All that is printed passes through here.

use std::fmt::{self, Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use rowsync::Result;
use serde::Serialize;

use crate::exit::usage;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

/// Whether a terminal would obey this character, or reorder the line for it, rather than show it.
fn is_command(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text on one line, with each control character spelled out.
pub fn harmless(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars()
        .for_each(|letter| if is_command(letter) { out.extend(letter.escape_default()) } else { out.push(letter) });
    out
}

/// Lines of styled text. Nothing that is added can move the cursor or start a line of its own.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn add(&mut self, style: Style, text: impl Display) -> &mut Self {
        // Writing to a string cannot fail.
        let _ = write!(self.0, "{style}{}{style:#}", harmless(&text.to_string()));
        self
    }

    pub fn end(&mut self) -> &mut Self {
        self.0.push('\n');
        self
    }

    pub fn line(&mut self, style: Style, text: impl Display) -> &mut Self {
        self.add(style, text).end()
    }

    /// Adds a text of several lines, each indented.
    pub fn lines(&mut self, indent: &str, text: impl Display) -> &mut Self {
        for line in text.to_string().lines() {
            self.add(PLAIN, indent).line(PLAIN, line);
        }
        self
    }

    /// Adds an error, or several that each start with `error:`, colouring any underline.
    pub fn error(&mut self, error: impl Display) -> &mut Self {
        let text = error.to_string();
        let text = if text.starts_with("error: ") { text } else { format!("error: {text}") };
        for line in text.lines() {
            match (line.strip_prefix("error:"), line.split_once('|')) {
                (Some(title), _) => self.add(RED.bold(), "error:").line(PLAIN, title),
                (_, Some((margin, marks))) if margin.trim().is_empty() => {
                    self.add(PLAIN, margin).add(PLAIN, '|').line(RED, marks)
                }
                _ => self.line(PLAIN, line),
            };
        }
        self
    }

    /// Adds a value as one line of JSON.
    pub fn json(&mut self, value: &impl Serialize) -> &mut Self {
        let text = serde_json::to_string(value)
            .unwrap_or_else(|error| serde_json::json!({"error": error.to_string()}).to_string());
        for letter in text.chars() {
            // JSON escapes only some of them by itself.
            let _ = if is_command(letter) {
                write!(self.0, "\\u{:04x}", u32::from(letter))
            } else {
                self.0.write_char(letter)
            };
        }
        self.end()
    }
}

pub struct Screen {
    pub json: bool,
    /// Why standard output stopped taking text.
    closed: OnceLock<io::ErrorKind>,
}

impl Screen {
    pub fn new(json: bool) -> Self {
        Self { json, closed: OnceLock::new() }
    }

    /// Prints a result. A closed pipe is no error, and stops no run.
    pub fn out(&self, page: &Page) {
        let written = if self.json {
            io::stdout().write_all(page.0.as_bytes())
        } else {
            anstream::stdout().write_all(page.0.as_bytes())
        };
        if let Err(error) = written.and_then(|()| io::stdout().flush())
            && self.closed.set(error.kind()).is_ok()
            && self.has_failed()
        {
            self.error(format_args!("standard output cannot be written: {error}"));
        }
    }

    /// Prints a remark, which is no part of the result.
    pub fn aside(&self, page: &Page) {
        // There is nowhere left to say that this failed.
        let _ = anstream::stderr().write_all(page.0.as_bytes());
    }

    pub fn error(&self, error: impl Display) {
        self.aside(Page::default().error(error));
    }

    /// Prints the JSON or the page, whichever was asked for.
    pub fn either(&self, json: &impl Serialize, page: &Page) {
        if self.json { self.out(Page::default().json(json)) } else { self.out(page) }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get().is_some()
    }

    /// Whether output was lost for another reason than that nobody reads it.
    pub fn has_failed(&self) -> bool {
        self.closed.get().is_some_and(|kind| *kind != io::ErrorKind::BrokenPipe)
    }

    /// Asks the person at the terminal, and fails if there is none.
    pub fn confirm(&self, question: fmt::Arguments<'_>) -> Result<bool> {
        if !io::stdin().is_terminal() {
            return Err(usage("this asks first, and there is no terminal to ask at. Add --yes"));
        }
        self.aside(Page::default().add(BOLD, question).add(PLAIN, " [y/N] "));
        let mut answer = String::new();
        let is_yes =
            io::stdin().read_line(&mut answer).is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes");
        if !is_yes {
            self.aside(Page::default().line(PLAIN, "Nothing was changed."));
        }
        Ok(is_yes)
    }
}
