//! How the languages that a helper may be asked for write numbers and dates.

use jiff::civil::Weekday;

use crate::message::shown;

/// Lists of names are separated by spaces; days start on Monday.
pub struct Locale {
    language: &'static str,
    pub(super) decimal: char,
    pub(super) grouping: char,
    pub(super) months: &'static str,
    pub(super) short_months: &'static str,
    pub(super) days: &'static str,
    pub(super) short_days: &'static str,
    /// The short names since Java 9, where they differ. They are read too.
    pub(super) newer_short_months: &'static str,
    pub(super) newer_short_days: &'static str,
    /// What `¤` and `¤¤` stand for. A language alone has no currency.
    pub(super) currency: [&'static str; 2],
    pub(super) week_start: Weekday,
    /// How many days of a year or a month its first week must have.
    pub(super) first_week: i16,
}

impl Locale {
    /// US English unless a language is named, so that a script does the same on every machine.
    pub fn of(language: Option<&str>) -> Result<&'static Locale, String> {
        let Some(language) = language else { return Ok(&US_ENGLISH) };
        LOCALES.iter().find(|locale| locale.language.eq_ignore_ascii_case(language)).ok_or_else(|| {
            let known: Vec<_> = LOCALES.iter().map(|locale| locale.language).collect();
            format!("the language `{}` is not known; expected one of {}", shown(language), known.join(", "))
        })
    }
}

const ENGLISH: Locale = Locale {
    language: "en",
    decimal: '.',
    grouping: ',',
    months: "January February March April May June July August September October November December",
    short_months: "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec",
    days: "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    short_days: "Mon Tue Wed Thu Fri Sat Sun",
    newer_short_months: "",
    newer_short_days: "",
    currency: ["¤", "XXX"],
    week_start: Weekday::Sunday,
    first_week: 1,
};

static US_ENGLISH: Locale = Locale { currency: ["$", "USD"], ..ENGLISH };

/// Most languages of Europe write numbers and count weeks so.
const EUROPEAN: Locale =
    Locale { decimal: ',', grouping: '.', week_start: Weekday::Monday, first_week: 4, ..ENGLISH };

const GERMAN: Locale = Locale {
    language: "de",
    months: "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    short_months: "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
    days: "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    short_days: "Mo Di Mi Do Fr Sa So",
    newer_short_months: "Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez.",
    newer_short_days: "Mo. Di. Mi. Do. Fr. Sa. So.",
    ..EUROPEAN
};

static LOCALES: [Locale; 7] = [
    ENGLISH,
    GERMAN,
    Locale {
        language: "es",
        months: "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        short_months: "ene feb mar abr may jun jul ago sep oct nov dic",
        days: "lunes martes miércoles jueves viernes sábado domingo",
        short_days: "lun mar mié jue vie sáb dom",
        newer_short_months: "ene feb mar abr may jun jul ago sept oct nov dic",
        ..EUROPEAN
    },
    Locale {
        language: "fr",
        grouping: '\u{a0}',
        months: "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        short_months: "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        days: "lundi mardi mercredi jeudi vendredi samedi dimanche",
        short_days: "lun. mar. mer. jeu. ven. sam. dim.",
        ..EUROPEAN
    },
    Locale {
        language: "it",
        months: "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        short_months: "gen feb mar apr mag giu lug ago set ott nov dic",
        days: "lunedì martedì mercoledì giovedì venerdì sabato domenica",
        short_days: "lun mar mer gio ven sab dom",
        ..EUROPEAN
    },
    Locale {
        language: "nl",
        months: "januari februari maart april mei juni juli augustus september oktober november december",
        short_months: "jan feb mrt apr mei jun jul aug sep okt nov dec",
        days: "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        short_days: "ma di wo do vr za zo",
        newer_short_months: "jan. feb. mrt. apr. mei jun. jul. aug. sep. okt. nov. dec.",
        ..EUROPEAN
    },
    Locale {
        language: "pt",
        months: "Janeiro Fevereiro Março Abril Maio Junho Julho Agosto Setembro Outubro Novembro Dezembro",
        short_months: "jan fev mar abr mai jun jul ago set out nov dez",
        days: "Segunda-feira Terça-feira Quarta-feira Quinta-feira Sexta-feira Sábado Domingo",
        short_days: "Seg Ter Qua Qui Sex Sáb Dom",
        newer_short_months: "jan. fev. mar. abr. mai. jun. jul. ago. set. out. nov. dez.",
        newer_short_days: "seg. ter. qua. qui. sex. sáb. dom.",
        ..EUROPEAN
    },
];
