//! What a column's name says about it.

const IDS: &str = "id uuid guid sku";
/// These make a code only as the last word: "Order Number", and not "Number of seats".
const SERIALS: &str = "key number no nr # code ref account pin";
const CONTACTS: &str = "zip zipcode postal postcode plz cep phone telephone tel mobile fax";
const OTHER_CODES: &str = "ssn ean upc isbn iban";
const AMOUNTS: &str = "amount total price cost fee salary balance revenue value sum qty quantity count";

/// The words of a name such as `Record ID`, `record_id` or `RecordId`, in lower case.
pub(super) struct Name(Vec<String>);

impl Name {
    pub fn new(name: &str) -> Self {
        let (mut spaced, mut was_lower) = (String::new(), false);
        for letter in name.chars() {
            spaced.extend(((was_lower && letter.is_uppercase()) || letter == '#').then_some(' '));
            spaced.extend(letter.to_lowercase());
            was_lower = letter.is_lowercase();
        }
        let words = spaced.split(|letter: char| !letter.is_alphabetic() && letter != '#');
        Self(words.filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    fn has(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.0.iter().any(|own| own == word))
    }

    fn ends_in(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.0.last().is_some_and(|own| own == word))
    }

    pub fn is_amount(&self) -> bool {
        self.ends_in(AMOUNTS)
    }

    /// Whether its digits name something, and count nothing.
    pub fn is_code(&self) -> bool {
        !self.is_amount() && (self.ends_in(SERIALS) || [IDS, CONTACTS, OTHER_CODES].iter().any(|words| self.has(words)))
    }

    /// How much it sounds like a key, if at all. The lowest is best.
    pub fn key_rank(&self) -> Option<usize> {
        [self.has(IDS), self.ends_in(SERIALS) && !self.has(CONTACTS), self.has("email mail")].iter().position(|is| *is)
    }
}
