// The sentences in _locales, in Thunderbird's language.

const { messenger } = globalThis;

export const text = (name, ...values) => messenger.i18n.getMessage(name, values.map(String));

/** That of the sentences, which is English where there are none in Thunderbird's. */
export const LANGUAGE = text("language").replace("_", "-");

export const numeral = (number) => number.toLocaleString();

/** The plural form that suits the count, which fills $1. */
export function countedText(name, count, ...values) {
  return text(`${name}_${new Intl.PluralRules(LANGUAGE).select(count)}`, numeral(count), ...values);
}
