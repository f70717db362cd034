// Knows the fields whose values never leave the page. It is the one judgement that the probe makes itself.

const SECRET_PURPOSE = /password|cc-number|cc-csc|one-time-code/i;
const SECRET_NAME = new RegExp(
  "pass ?(word|code|phrase)|passwd|\\b(pwd|pin|[th]?otp|2fa|mfa|csc|ccn)\\b|\\bcv[cv]|(card|\\bcc) ?(num|no\\b)|" +
    "credit ?card$|(security|verification|one ?time|auth\\w*|sms) ?code",
  "i",
);

/** @type {WeakSet<Element>} */
const secretFields = new WeakSet();

/** Keeps a field secret for good, whatever its type becomes. @param {Element} element */
function noteSecret(element) {
  secretFields.add(element);
}

/**
 * Whether the field holds a password, a card number, a CVC or a one-time code.
 * @param {Element} element
 * @param {Element[]} [labels] Its labels, if known: finding them takes a walk over the whole document.
 */
function isSecret(element, labels) {
  if (secretFields.has(element)) return true;
  if (!(element instanceof HTMLInputElement)) return false;
  if (!["password", "text", "tel", "number"].includes(element.type)) return false;
  const namers = [...(labels ?? element.labels ?? []), ...(element.ariaLabelledByElements ?? [])];
  const names = [element.name, element.id, element.placeholder, element.ariaLabel, element.title];
  const secret =
    element.type === "password" ||
    SECRET_PURPOSE.test(element.getAttribute("autocomplete") ?? "") ||
    [...names, ...namers.map((namer) => namer.textContent)].some(namesSecret) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (secret) noteSecret(element);
  return secret;
}

/** @param {string | null} name A label, or an identifier such as `cardNumber`. */
function namesSecret(name) {
  return (
    !!name &&
    SECRET_NAME.test(
      name
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .replace(/[_-]/g, " ")
        .trim(),
    )
  );
}

/** Pages log their form state, so what the secret fields hold is struck out here. */
function consoleMessages() {
  const log = askPage("messages");
  const secrets = [...document.querySelectorAll("input")].filter((field) => field.value && isSecret(field));
  for (const message of log?.messages ?? []) {
    for (const { value } of secrets) message.text = String(message.text).replaceAll(value, "***");
  }
  return log;
}
