//! The words by which forms ask for a secret. They only ever make a field secret, and are one sign among several.

use crate::text::words::runs_of_letters;
use std::sync::LazyLock;

use crate::text::fold::{fold, holds_words};

/// Stems, found anywhere in a name. One that starts with `=` is found only as a word.
struct Stems(Vec<(String, bool)>);

impl Stems {
    fn new(list: &str) -> Self {
        let stem = |entry: &str| (fold(entry.trim_start_matches('=')), entry.starts_with('='));
        Self(list.split(',').map(str::trim).map(stem).collect())
    }

    fn occur_in(&self, folded: &str) -> bool {
        self.0.iter().any(|(stem, is_word)| folded.contains(stem) && (!is_word || holds_words(folded, stem)))
    }
}

/// Enough by themselves.
static SECRETS: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "password, passwd, passcode, passphrase, pass word, pass code, pass phrase, =pwd, =pw, =pswd, =pin, =otp, =totp, \
        =hotp, =2fa, =mfa, =cvc, =cvv, =cvc2, =cvv2, =csc, =cvn, =ccv, =mtan, =sms tan, passwort, kennwort, geheimzahl, \
        prüfnummer, prüfziffer, wachtwoord, mot de passe, =mdp, cryptogramme, contraseña, contrasenya, contrasinal, \
        =senha, palavra passe, parola d'ordine, =parola, lösenord, passord, adgangskode, kodeord, salasana, lykilorð, \
        =hasło, =hasła, =heslo, =geslo, lozink, jelszó, jelszav, =şifre, şifreniz, slaptažod, =parole, salasõna, парол, \
        лозинка, κωδικός πρόσβασης, סיסמ, كلمة المرور, كلمة السر, الرقم السري, رمز عبور, گذرواژه, पासवर्ड, ओटीपी, পাসওয়ার্ড, \
        รหัสผ่าน, mật khẩu, kata sandi, kata laluan, =nenosiri, パスワード, パスコード, 暗証番号, 密码, 密碼, 口令, 验证码, \
        驗證碼, 安全码, 安全碼, 校验码, 动态码, 認證碼, 비밀번호, 비밀 번호, 암호, 인증번호, 인증 번호",
    )
});

static CARDS: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "card, =cc, karte, kaart, carte, tarjeta, targeta, cartão, =carta, kort, karty, kartı, =kart, kartic, kártya, kartu, \
        =kad, карт, κάρτα, כרטיס, بطاقة, کارت, कार्ड, บัตร, số thẻ, カード, 卡, 카드",
    )
});

static NUMBERS: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "num, =no, =nr, nomor, nombor, číslo, =broj, števil, szám, номер, αριθμ, מספר, رقم, شماره, नंबर, संख्या, หมายเลข, \
        số thẻ, 番号, 号, 號, 번호",
    )
});

/// A whole name for a card's number.
static CARD_NAMES: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "creditcard, credit card, debit card, ccn, ccnum, ccnumber, ccno, cardno, kreditkarte, carte bancaire, tarjeta de crédito",
    )
});

static CODES: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "code, código, codice, =codi, =cod, =codul, kod, kód, koodi, =token, =clave, код, κωδικ, קוד, رمز, =کد, कोड, รหัส, \
        =mã, コード, 代码, 代碼, 코드",
    )
});

/// What makes a code a secret one.
static GUARDING: LazyLock<Stems> = LazyLock::new(|| {
    Stems::new(
        "secur, verif, authenti, =auth, autenti, confirmation code, validat, one time, onetime, factor, 2 step, two step, =sms, \
        digit, backup, recovery, login code, access code, card code, sicher, bestätigung, einmal, faktor, stellig, prüf, \
        beveiliging, bevestiging, eenmalig, de confirmation, usage unique, chiffres, facteur, segur, confirma, un solo uso, \
        uso único, sicurezza, conferma, monouso, säkerhet, sikkerhe, engångs, engangs, bekräft, bekreft, bekræft, turva, \
        vahvistus, bezpie, weryfik, jednoraz, bezpeč, ověř, overov, biztonság, ellenőrz, güvenlik, doğrulama, keamanan, \
        безопас, безпек, подтвер, підтвер, провероч, однораз, =смс, ασφαλ, επαλήθευσ, επιβεβαίωσ, אבטחה, אימות, \
        أمان, تحقق, تأكيد, تایید, امنیتی, सुरक्षा, सत्यापन, ยืนยัน, ความปลอดภัย, bảo mật, xác minh, xác thực, xác nhận, \
        セキュリティ, 認証, 確認, ワンタイム, 安全, 验证, 驗證, 보안, 인증, 확인",
    )
});

const MAX_NAME_BYTES: usize = 300;

fn plain(name: &str) -> String {
    fold(&name[..name.floor_char_boundary(MAX_NAME_BYTES)]).replace(['-', '_'], " ")
}

fn is_card(name: &str) -> bool {
    let bare = name.trim_matches(|c: char| !c.is_alphanumeric());
    (CARDS.occur_in(name) && NUMBERS.occur_in(name)) || CARD_NAMES.0.iter().any(|(whole, _)| bare == whole)
}

pub fn names_a_card(name: &str) -> bool {
    is_card(&plain(name))
}

/// Whether a label or an identifier asks for a password, a card's number or code, or a one-time code.
pub fn names_a_secret(name: &str) -> bool {
    let name = plain(name);
    name == "pass" || SECRETS.occur_in(&name) || is_card(&name) || (CODES.occur_in(&name) && GUARDING.occur_in(&name))
}

/// The same for a selector or a parameter's name, whose words any sign may part.
pub fn spells_a_secret(code: &str) -> bool {
    names_a_secret(&code.replace(|c: char| !c.is_alphanumeric(), " "))
}

/// "Code" with next to nothing else, which a value of the right shape makes a secret one.
pub fn says_only_code(name: &str) -> bool {
    let name = plain(name);
    let is_code = |word: &str| CODES.0.iter().any(|(stem, _)| word == stem);
    let words: Vec<&str> = runs_of_letters(&name).collect();
    match words[..] {
        [word] | ["enter" | "your", word] | ["enter", "the" | "your", word] => is_code(word),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_their_names_in_many_languages() {
        for name in [
            "Card number",
            "Kartennummer",
            "カード番号",
            "Numéro de carte",
            "Номер карты",
            "信用卡号",
            "카드 번호",
            "Numer karty",
            "Código de seguridad",
            "Two-factor code",
            "6-digit code",
            "Sicherheitscode",
            "Код подтверждения",
            "認証コード",
            "Passwort",
            "Mot de passe",
            "Contraseña",
            "Пароль",
            "كلمة المرور",
            "รหัสผ่าน",
            "Mã xác thực",
            "Doğrulama kodu",
            "CVV2",
        ] {
            assert!(names_a_secret(name), "{name}");
        }
    }

    #[test]
    fn other_names_are_not() {
        for name in [
            "Name on card",
            "Postal code",
            "Código postal",
            "Promo code",
            "Order number",
            "Shipping",
            "Passport",
            "Spin",
            "郵便番号",
            "Credit card holder",
            "Country code",
            "Kundennummer",
            "Source code",
        ] {
            assert!(!names_a_secret(name), "{name}");
        }
    }
}
