//! The columns that a SOQL query selects. Its reply does not list them, and has none at all when there are no records.

use rowsync_core::{Error, Result};

use crate::schema::is_api_name;

/// The keywords that can follow the object's name.
const CLAUSES: [&str; 11] =
    ["using", "where", "with", "group", "having", "order", "limit", "offset", "for", "update", "all"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Selection {
    pub object: String,
    pub items: Vec<Item>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Item {
    /// The column's name, and its path in each record.
    pub name: String,
    /// The path of the field whose values it has, unless a function makes them.
    pub field: Option<String>,
}

impl Selection {
    pub fn parse(soql: &str) -> Result<Self> {
        let words = words(soql);
        let is = |word: &str, keyword: &str| word.eq_ignore_ascii_case(keyword);
        let from = words.iter().position(|word| is(word, "from")).filter(|_| is(&words[0], "select"));
        let Some((list, [_, object, rest @ ..])) = from.map(|from| words.split_at(from)) else {
            return Err(unusable("it must start with SELECT, a list of fields, FROM and an object"));
        };
        if !is_api_name(object) {
            return Err(unusable("FROM must be followed by an object's API name"));
        }
        // `FROM Contact c` lets a field be written as `c.Name`, and `Contact.Name` always is allowed.
        let next = rest.iter().find(|word| !is(word, "as"));
        let alias = next.filter(|word| !CLAUSES.iter().any(|keyword| is(word, keyword))).unwrap_or(object);
        let plain = |path: &str| match path.split_once('.') {
            Some((first, rest)) if is(first, alias) || is(first, object) => rest.to_owned(),
            _ => path.to_owned(),
        };
        let mut unnamed = 0..;
        let mut items = Vec::new();
        for item in list[1..].split(|word| word == ",") {
            let (expression, alias) = match item {
                [expression] => (expression, None),
                [expression, alias] => (expression, Some(alias.clone())),
                _ => return Err(unusable("each column must be a field or a function, with at most an alias after it")),
            };
            items.push(match expression.strip_suffix(')').and_then(|call| call.split_once('(')) {
                None => Item { name: alias.unwrap_or_else(|| plain(expression)), field: Some(plain(expression)) },
                Some(("", _)) => return Err(unusable("a subquery is not one column. Query the child object")),
                Some((function, inner)) if is(function, "fields") || inner.trim().is_empty() => {
                    return Err(unusable("FIELDS() and COUNT() name no column. List the fields, or use COUNT(Id)"));
                }
                Some((function, inner)) => {
                    let keeps_name = ["toLabel", "format", "convertCurrency"].iter().any(|name| is(function, name));
                    let name = alias.unwrap_or_else(|| match keeps_name {
                        true => plain(inner.rsplit('(').next().unwrap_or(inner).trim_end_matches(')').trim()),
                        false => format!("expr{}", unnamed.next().unwrap_or(0)),
                    });
                    Item { name, field: None }
                }
            });
        }
        Ok(Self { object: object.clone(), items })
    }
}

fn unusable(why: &str) -> Error {
    Error::fix_job("BAD_QUERY", format!("the SOQL query cannot be read as a table: {why}"))
}

/// Splits at spaces and commas, which it keeps. A word takes in the brackets that follow it, with all that they hold.
fn words(soql: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let (mut depth, mut apart) = (0_usize, true);
    for c in soql.chars() {
        if depth == 0 && c.is_whitespace() {
            apart = true;
            continue;
        }
        let is_break = |word: &String| word == "," || (c == '(' && word.eq_ignore_ascii_case("select"));
        match words.last_mut() {
            Some(word) if depth > 0 || !(c == ',' || is_break(word) || (apart && c != '(')) => word.push(c),
            _ => words.push(c.into()),
        }
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        apart = false;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_named_as_the_reply_names_them() {
        for (soql, names) in [
            ("select Id,Account.Name\nfrom Contact where Name in ('a,(', 'from')", "Id Account.Name"),
            ("SELECT c.Id, Contact.Email, c.Account.Name FROM Contact c", "Id Email Account.Name"),
            (
                "SELECT Type t, COUNT (Id), MAX(Amount) top, SUM(Amount) FROM Opportunity GROUP BY Type",
                "t expr0 top expr1",
            ),
            ("SELECT K__c, Order.Status FROM OrderItem ORDER BY K__c", "K__c Order.Status"),
            ("SELECT Group.Name FROM GroupMember group by Group.Name", "Group.Name"),
            ("SELECT i.Id, i.Order.Status FROM OrderItem AS i ORDER BY i.Id", "Id Order.Status"),
            ("SELECT toLabel(Status), FORMAT(convertCurrency(Amount)) FROM Lead", "Status Amount"),
        ] {
            let items = Selection::parse(soql).unwrap().items;
            assert_eq!(items.iter().map(|item| &*item.name).collect::<Vec<_>>().join(" "), names);
        }
    }

    #[test]
    fn what_is_no_table_is_refused() {
        for soql in [
            "",
            "Account",
            "SELECT FROM Account",
            "SELECT Id FROM",
            "SELECT Id FROM ../x",
            "SELECT COUNT() FROM Account",
            "SELECT FIELDS(ALL) FROM Account",
            "SELECT (SELECT Id FROM Contacts), Id FROM Account",
            "SELECT TYPEOF What WHEN Account THEN Name END FROM Task",
        ] {
            assert_eq!(Selection::parse(soql).unwrap_err().code(), "BAD_QUERY", "{soql}");
        }
    }
}
