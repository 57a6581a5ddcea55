//! Functions of dates and times.

use rowsync_core::{Date, DateFormat, DateParts, DateTime, Kind, Problem, Value};

use super::{Function, Needs, Param, Takes};
use crate::eval::{Call, Outcome, Setting, Sourced};

const DATE: Param = Param::date("date");
const SPAN: [Param; 2] = [Param::date("start"), Param::date("end")];

pub(super) fn functions() -> Vec<Function> {
    let reading = |kind| [Param::new("value", Some(kind)), Param::taking("format", Takes::ReadFormat(kind)).optional()];
    let moment = Param::new("datetime", Some(Kind::DateTime));
    vec![
        Function::value("date", &reading(Kind::Date), Kind::Date, |call| {
            read(call, |parts| parts.date.into(), |arg| arg.convert(Kind::Date))
        })
        .about("Reads a date as it is written, with the column's `date_order` or a format.")
        .example("date('Jan 31, 2024')", "2024-01-31")
        .example("date('3/4/2026', '%d/%m/%Y')", "2026-04-03")
        .example("date('3/4/69', '%m/%d/%y')", "1969-03-04"),
        Function::value("datetime", &reading(Kind::DateTime), None, |call| {
            let moment =
                |parts: DateParts| if parts.offset.is_some() { parts.instant().into() } else { parts.local().into() };
            read(call, moment, |arg| arg.read(Value::to_moment))
        })
        .about("Reads a date and time. It is an instant if the text gives an offset from UTC.")
        .example("datetime('9.3.2026 14:05', '%d.%m.%Y %H:%M')", "2026-03-09T14:05:00")
        .example("datetime('2026-03-09T14:05:00+01:00')", "2026-03-09T13:05:00Z"),
        Function::value("time", &reading(Kind::Time), Kind::Time, |call| {
            read(call, |parts| parts.time.into(), |arg| arg.convert(Kind::Time))
        })
        .about("Reads a time of day.")
        .example("time('2:05 PM')", "14:05:00")
        .example("time('1405', '%H%M')", "14:05:00"),
        Function::value("from_serial", &[Param::number("serial")], None, from_serial)
            .about(
                "The date of a spreadsheet's serial number (days since 1899-12-30), with a time if it has a fraction.",
            )
            .example("from_serial(45322)", "2024-01-31")
            .example("from_serial(45322.75)", "2024-01-31T18:00:00"),
        Function::value("year", &[DATE], Kind::Number, |call| Ok(call.date(0)?.map(Date::year).into()))
            .about("The year.")
            .example("year('2026-03-09')", "2026"),
        Function::value("month", &[DATE], Kind::Number, |call| part(call, Date::month))
            .about("The month, from 1 to 12.")
            .example("month('2026-03-09')", "3"),
        Function::value("day", &[DATE], Kind::Number, |call| part(call, Date::day))
            .about("The day of the month.")
            .example("day('2026-03-09')", "9"),
        Function::value("weekday", &[DATE], Kind::Number, |call| part(call, Date::weekday))
            .about("The day of the week, from 1 for Sunday to 7 for Saturday.")
            .example("weekday('2026-03-09')", "2"),
        Function::value("add_days", &[DATE, Param::number("days")], Kind::Date, |call| add(call, Date::add_days))
            .about("The date that many days later, or earlier if negative.")
            .example("add_days('2024-03-01', -1)", "2024-02-29"),
        Function::value("add_months", &[DATE, Param::number("months")], Kind::Date, |call| add(call, Date::add_months))
            .about("The same day that many months later, or the last day of a shorter month.")
            .example("add_months('2024-01-31', 1)", "2024-02-29"),
        Function::value("days_between", &SPAN, Kind::Number, |call| {
            between(call, |start, end| end.unix_days() - start.unix_days())
        })
        .about("The days from `start` to `end`, negative if `end` is earlier.")
        .example("days_between('2024-01-31', '2024-03-01')", "30"),
        Function::value("years_between", &SPAN, Kind::Number, |call| between(call, whole_years))
            .about("The whole years from `start` to `end`, as an age is counted.")
            .example("years_between('2010-03-10', '2026-03-09')", "15"),
        Function::value("to_zone", &[moment, Param::taking("zone", Takes::Zone)], Kind::DateTime, to_zone)
            .about("What a clock in `zone` shows at that moment. A time with no offset needs the column's `time_zone`.")
            .example("to_zone('2026-07-01T12:00:00Z', 'Europe/Berlin')", "2026-07-01T14:00:00"),
        Function::value("today", &[], Kind::Date, |call| {
            Ok(call.frame.run.zone.local(call.frame.run.now).map(DateTime::date).into())
        })
        .needs(Needs::Clock)
        .about("The date on which the run started, in the job's time zone.")
        .example("today()", "2026-03-08"),
        Function::value("now", &[], Kind::Instant, |call| Ok(call.frame.run.now.into()))
            .needs(Needs::Clock)
            .about("The instant at which the run started. Functions take its date and time in the job's time zone.")
            .example("now()", "2026-03-09T02:30:00Z")
            .example("date(now())", "2026-03-08"),
    ]
}

/// Reads text with the call's format. Without one, and for a cell that is already a date, it is `convert` that reads.
#[inline(always)]
fn read<'a>(
    call: Call<'a>,
    pick: impl Fn(DateParts) -> Value<'static>,
    convert: impl Fn(Sourced<'a>) -> Outcome<Value<'a>>,
) -> Outcome<Value<'a>> {
    let Some(Setting::DateFormat(format, spelling)) = call.setting(1) else { return convert(call.arg(0)?) };
    if let Some(parts) = call.node.args[0].plain_text(call.frame).and_then(|text| format.read(text)) {
        return Ok(pick(parts));
    }
    let arg = call.arg(0)?;
    let text = match arg.value.clone().trimmed() {
        value @ (Value::Text(_) | Value::Number(_)) => call.frame.spell(value)?,
        _ => return convert(arg),
    };
    let unread = || arg.refuse("NOT_A_DATE", format_args!("is not a date or time in the format '{spelling}'"));
    format.read(text).map(pick).ok_or_else(unread)
}

/// The first argument in a date format. A time alone is on 1970-01-01, and a date alone is at midnight.
pub(super) fn formatted<'a>(call: Call<'a>, format: &DateFormat) -> Outcome<&'a str> {
    let arg = call.arg(0)?;
    let local = match arg.date() {
        Ok(None) => return Ok(""),
        Ok(Some(date)) => Some(date.at(arg.time_of_day())),
        Err(problem) => {
            let time = arg.read(Value::to_time).ok().flatten().filter(|_| !format.has_date()).ok_or(problem)?;
            Date::from_unix_days(0).map(|date| date.at(time))
        }
    };
    let Some(local) = local else { return Ok("") };
    let instant = format.has_offset().then(|| arg.read(Value::to_instant)).transpose()?.flatten();
    let offset = instant.map(|instant| (local.in_utc().unix_seconds() - instant.unix_seconds()) as i32);
    call.build(32, |out| out.display(std::fmt::from_fn(|f| format.write(local, offset, f))))
}

fn from_serial(call: Call<'_>) -> Outcome<Value<'_>> {
    let Some(serial) = call.number(0)? else { return Ok(Value::Blank) };
    let local = f64::try_from(serial).ok().and_then(DateTime::from_serial).ok_or_else(|| out_of_range(call))?;
    Ok(if serial.is_integer() { local.date().into() } else { local.into() })
}

fn part(call: Call<'_>, of: fn(Date) -> u32) -> Outcome<Value<'_>> {
    Ok(call.date(0)?.map(|date| u64::from(of(date))).into())
}

fn add(call: Call<'_>, step: fn(Date, i64) -> Option<Date>) -> Outcome<Value<'_>> {
    let both = call.date(0)?.zip(call.whole(1, i64::MIN..=i64::MAX)?);
    both.map(|(date, count)| step(date, count).ok_or_else(|| out_of_range(call))).transpose().map(Value::from)
}

fn between(call: Call<'_>, span: fn(Date, Date) -> i32) -> Outcome<Value<'_>> {
    Ok(call.date(0)?.zip(call.date(1)?).map(|(start, end)| span(start, end)).into())
}

fn whole_years(start: Date, end: Date) -> i32 {
    if end < start {
        return -whole_years(end, start);
    }
    end.year() - start.year() - i32::from((end.month(), end.day()) < (start.month(), start.day()))
}

fn to_zone(call: Call<'_>) -> Outcome<Value<'_>> {
    match (call.arg(0)?.read(Value::to_instant)?, call.setting(1)) {
        (Some(instant), Some(Setting::Zone(zone))) => {
            zone.local(instant).map(Value::from).ok_or_else(|| out_of_range(call))
        }
        _ => Ok(Value::Blank),
    }
}

#[cold]
pub(super) fn out_of_range(call: Call<'_>) -> Problem {
    call.node.origin.blame(&Problem::new("NOT_A_DATE", "the result is not within the years 1 to 9999"))
}
