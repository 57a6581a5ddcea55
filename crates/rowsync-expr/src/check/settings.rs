//! Patterns, formats and zones, which are compiled once.

use regex::RegexBuilder;
use rowsync_core::{DateFormat, DecimalMark, Kind, Value};

use super::Pass;
use crate::diagnostic::Mistake;
use crate::eval::{Node, Op, Origin, Setting};
use crate::functions::{NumberFormat, Takes, pieces};
use crate::syntax::Expr;

const MOST_PATTERN_BYTES: usize = 4 << 20;
const DATE_HELP: &str = "date formats are strftime, as in '%m/%d/%Y' or '%Y-%m-%d %H:%M:%S'";

impl Pass<'_, '_> {
    /// Compiles the argument at `at` in place.
    pub(super) fn setting(&mut self, takes: Takes, args: &mut [Node], at: usize, written: &Expr) {
        let mistake = |message: &str| Mistake::new(written.span.clone(), message);
        let text = match (&args[at].op, takes) {
            (Op::Constant(Value::Text(text)), _) => text,
            (_, Takes::Replacement) => return,
            _ => {
                let help = "to choose between several, put each call in a branch of if() or switch()";
                return self.mistakes.push(mistake("this must be text in quotes, the same for every row").help(help));
            }
        };
        let compiled = match takes {
            Takes::Value(_) => return,
            Takes::Replacement => return self.mistakes.extend(missing_group(text, args).map(|why| mistake(&why))),
            Takes::Pattern => self.pattern(text).map_err(|why| mistake(&why)),
            Takes::Zone => {
                text.parse().map(Setting::Zone).map_err(|error: rowsync_core::Error| mistake(&error.to_string()))
            }
            Takes::ReadFormat(kind) => read_format(text, kind).map_err(|why| mistake(why).help(DATE_HELP)),
            Takes::WriteFormat => write_format(text).ok_or_else(|| {
                mistake("this is not a format").help(format!("{DATE_HELP}, and number formats are like '#,##0.00'"))
            }),
        };
        match compiled {
            Ok(setting) => args[at].op = Op::Setting(Box::new(setting)),
            Err(mistake) => self.mistakes.push(mistake),
        }
    }

    fn pattern(&mut self, text: &str) -> Result<Setting, String> {
        self.patterns += 1;
        self.checker.patterns += 1;
        let most = self.checker.run.limits.patterns;
        if self.patterns > most {
            return Err(format!("an expression can have at most {most} patterns"));
        }
        let pattern = RegexBuilder::new(text).size_limit(MOST_PATTERN_BYTES).nest_limit(32).build();
        // The last line of the library's message is its reason. Those before it draw the pattern.
        pattern.map(|pattern| Setting::Pattern(pattern, self.checker.patterns - 1)).map_err(|error| {
            let reason = error.to_string();
            format!("this is not a pattern: {}", reason.lines().last().unwrap_or("").trim_start_matches("error: "))
        })
    }
}

/// Notes what a setting says about how the call's result is to be read.
pub(super) fn apply(setting: &Setting, origin: &mut Origin) {
    match setting {
        Setting::Zone(zone) => {
            origin.locale.time_zone = Some(zone.clone());
            origin.clock = false;
        }
        Setting::NumberFormat(_) => origin.locale.decimal = Some(DecimalMark::Point),
        // The format need not be in the column's order.
        Setting::DateFormat(..) => origin.locale.date_order = None,
        Setting::Pattern(..) => {}
    }
}

fn missing_group(replacement: &str, args: &[Node]) -> Option<String> {
    let groups = args.iter().find_map(|arg| match &arg.op {
        Op::Setting(setting) => {
            if let Setting::Pattern(pattern, _) = &**setting {
                Some(pattern.captures_len())
            } else {
                None
            }
        }
        _ => None,
    })?;
    let missing = pieces(replacement).filter_map(|(_, group)| group).find(|group| *group >= groups)?;
    Some(format!("the pattern has no group {missing}. Write $$ for a dollar sign"))
}

fn read_format(text: &str, kind: Kind) -> Result<Setting, &'static str> {
    let format = DateFormat::new(text).ok_or("this is not a date format")?;
    match (kind, format.sample()) {
        (Kind::Time, Some(parts)) if parts.time.is_some() => {}
        (Kind::Time, _) => return Err("this format cannot read a time: it needs %H, or %I with %p"),
        (_, Some(parts)) if parts.date.is_some() => {}
        _ => return Err("this format cannot read a date: it needs a year and a month, %p with %I, and no %Z"),
    }
    Ok(Setting::DateFormat(format, text.to_owned()))
}

fn write_format(text: &str) -> Option<Setting> {
    match DateFormat::new(text) {
        Some(format) => Some(Setting::DateFormat(format, text.to_owned())),
        None => NumberFormat::new(text).map(Setting::NumberFormat),
    }
}
