// Prints how browsers (Unicode CLDR), Day.js and date-fns word a relative time, in each of their languages.
// `cargo xtask tables` saves it for the reader. `#` stands for the number.
import { createRequire } from "node:module";
import { formatDistance } from "date-fns";
import * as dateFnsLocales from "date-fns/locale";

const require = createRequire(import.meta.url);
const dayjs = require("dayjs");
dayjs.extend(require("dayjs/plugin/relativeTime"));

const SECONDS = { second: 1, minute: 60, hour: 3600, day: 86_400, week: 604_800, month: 2_629_800, year: 31_557_600 };
/** Enough to reach each plural form. */
const COUNTS = [0, 1, 2, 3, 5, 11, 21];
const NOW = Date.UTC(2020, 5, 15);
/** Of the future, only a countdown ticks: "in 3 days" is a promise. */
const spans = Object.keys(SECONDS).flatMap((unit) =>
  COUNTS.flatMap((count) => (SECONDS[unit] <= 60 ? [-count, count] : [-count]).map((signed) => [signed, unit])),
);
const phrases = new Set();
const namedMoments = ["just now", "moments ago", "a moment ago", "gerade eben", "à l’instant", "たった今", "刚刚", "방금", "только что"];
const add = (phrase) => phrases.add(phrase.toLowerCase().replace(/\p{Nd}+/gu, "#").replace(/\s+/g, " ").trim());

const locales = require("dayjs/locale.json").map(({ key }) => key).filter((key) => key !== "x-pseudo");
for (const locale of locales) require(`dayjs/locale/${locale}`);
for (const [count, unit] of spans) {
  const then = NOW + count * SECONDS[unit] * 1000;
  for (const locale of locales) add(dayjs(then).locale(locale).from(NOW));
  for (const locale of Object.values(dateFnsLocales).filter(({ code }) => code)) {
    add(formatDistance(then, NOW, { locale, addSuffix: true }));
  }
}
for (const locale of Intl.RelativeTimeFormat.supportedLocalesOf(locales.filter((key) => /^..(-..)?$/.test(key)))) {
  for (const style of ["long", "short", "narrow"]) {
    const format = new Intl.RelativeTimeFormat(locale, { style });
    for (const [count, unit] of spans) add(format.format(count, unit));
  }
}
// "-5 m" is an amount, "5м" a length, and a short word may be a name elsewhere.
const isClear = (phrase) => !/^[-+−–]|^#.$|^\p{Script=Latin}{1,7}$/u.test(phrase);
for (const locale of ["en", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh"]) {
  const format = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  namedMoments.push(format.format(0, "second"), format.format(-1, "day"));
}
console.log([...new Set([...[...phrases].filter(isClear), ...namedMoments])].toSorted().join("\n"));
