// Finds the capabilities that match a search, and puts the best first.

/**
 * A part of a page, such as its route or its input fields.
 * @typedef {{ label: string, weight: number, terms: string[] }} Place
 * @typedef {{ id: string, page: string, summary: string, places: Place[] }} Capability
 * @typedef {{ place: Place, text: string, lower: string, words: string[], phrase: string, template?: RegExp }} Term
 * @typedef {{ capability: Capability, terms: Term[] }} Searchable
 * @typedef {{ capability: Capability, wordsFound: number, score: number, reason?: Term }} Match
 */

/**
 * Splits at punctuation, and within `camelCase`.
 * @param {string} text
 */
const wordsOf = (text) => text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/**
 * @param {Capability} capability
 * @returns {Searchable}
 */
function searchable(capability) {
  const terms = capability.places.flatMap((place) =>
    place.terms.map((text) => {
      const [lower, words] = [text.toLowerCase(), wordsOf(text)];
      return { place, text, lower, words, phrase: words.join(""), template: templateOf(lower) };
    }),
  );
  return { capability, terms };
}

/**
 * A route or a resource also matches a real path or URI, with or without the method.
 * @param {string} term
 */
function templateOf(term) {
  if (!/^([a-z]+ \/|[a-z][\w+.-]*:)\S*\{\S+$/.test(term)) return undefined;
  const pattern = term.split(/(\{.*?\})/).map((piece, at) => {
    if (at % 2) return /^\{[*+]/.test(piece) ? ".+" : "[^/]+";
    return piece.replace(/[^\w ]/g, "\\$&");
  });
  return new RegExp(`^${pattern.join("").replace(/^[a-z]+ /, "($&)?")}$`);
}

/**
 * How well a typed word matches a term, from 0 to 1. The word may be unfinished, or a plural.
 * @param {string} typed
 * @param {Term} term
 */
function wordMatch(typed, { words, phrase }) {
  if (words.includes(typed) || phrase === typed) return 1;
  if (typed.endsWith("s") && words.includes(typed.slice(0, -1))) return 0.7;
  return phrase.startsWith(typed) || words.some((word) => word.startsWith(typed)) ? 0.5 : 0;
}

/**
 * @param {Searchable} searchable
 * @param {string} query
 * @param {string[]} words
 * @returns {Match}
 */
function matchOf({ capability, terms }, query, words) {
  const phrase = words.join("");
  /** For each word, its best match in each place. */
  const found = words.map(() => /** @type {Map<Place, number>} */ (new Map()));
  const best = { whole: 0, share: 0, reason: /** @type {Term | undefined} */ (undefined) };
  for (const term of terms) {
    const { weight } = term.place;
    const whole = weight * (term.lower === query ? 3 : term.template?.test(query) || term.phrase === phrase ? 2 : 0);
    let share = whole;
    words.forEach((word, at) => {
      const value = weight * wordMatch(word, term);
      if (value > (found[at].get(term.place) ?? 0)) found[at].set(term.place, value);
      share += value;
    });
    best.whole = Math.max(best.whole, whole);
    if (share > best.share) Object.assign(best, { share, reason: term });
  }
  // A word counts in full where it matches best, and a little in every other place.
  const values = found.filter((places) => places.size).map((places) => [...places.values()]);
  const score = values.reduce((sum, all) => sum + 0.8 * Math.max(...all) + 0.2 * all.reduce((a, b) => a + b), best.whole);
  return { capability, wordsFound: best.whole ? words.length : values.length, score, reason: best.reason };
}

/**
 * The capabilities that have all the words. If there are none, those that have most of them.
 * @param {Searchable[]} all
 * @param {string} typed
 */
function ranked(all, typed) {
  const [query, words] = [typed.trim().toLowerCase().replace(/\s+/g, " "), wordsOf(typed).slice(0, 16)];
  const matches = all.map((each) => matchOf(each, query, words));
  const most = matches.reduce((most, match) => Math.max(most, match.wordsFound), 0);
  return matches
    .filter((match) => match.wordsFound === most && most * 2 > words.length)
    .sort((a, b) => b.score - a.score || a.capability.id.length - b.capability.id.length);
}
