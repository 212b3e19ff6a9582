// Finds the capabilities that match a search, and puts the best first.

/**
 * A part of a page, such as its route or its input fields.
 * @typedef {{ label: string, weight: number, terms: string[] }} Place
 * @typedef {{ id: string, page: string, summary: string, places: Place[] }} Capability
 * @typedef {{ place: Place, text: string, lower: string, words: string[], phrase: string, template?: RegExp }} Term
 * @typedef {{ capability: Capability, terms: Term[] }} Searchable
 * @typedef {{ capability: Capability, whole: number, byWord: number[], reason?: Term }} Match
 */

/**
 * Splits at punctuation, and within `camelCase`.
 * @param {string} text
 */
const wordsOf = (text) =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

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
 * How well a typed word matches a term, from 0 to 1. The word may be unfinished, or have an ending.
 * @param {string} typed
 * @param {Term} term
 */
function wordMatch(typed, { words, phrase }) {
  if (phrase === typed) return 1;
  if (words.includes(typed)) return 0.75;
  if (words.some((word) => typed === `${word}s` || (word.length > 4 && typed.startsWith(word)))) return 0.55;
  return phrase.startsWith(typed) || words.some((word) => word.startsWith(typed)) ? 0.4 : 0;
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
  const byWord = found.map((places) => [...places.values()]).map((all) => 0.8 * Math.max(0, ...all) + 0.2 * sum(all));
  return { capability, whole: best.whole, byWord, reason: best.reason };
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * The capabilities that have all the words. If there are none, those that have most of them.
 * @param {Searchable[]} all
 * @param {string} typed
 */
function ranked(all, typed) {
  const [query, words] = [typed.trim().toLowerCase().replace(/\s+/g, " "), wordsOf(typed).slice(0, 16)];
  const matches = all.map((each) => matchOf(each, query, words));
  // The more pages a word matches, and the better, the less it tells them apart.
  const rarities = words.map((_, at) => 1 / (1 + sum(matches.map(({ byWord }) => byWord[at])) / all.length));
  const scored = matches.map((match) => ({
    ...match,
    wordsFound: match.whole ? words.length : match.byWord.filter(Boolean).length,
    // The root puts a fair match of every word before a perfect match of one.
    score: Math.sqrt(match.whole) + sum(match.byWord.map((value, at) => Math.sqrt(value) * rarities[at])),
  }));
  const most = scored.reduce((most, match) => Math.max(most, match.wordsFound), 0);
  return scored
    .filter((match) => match.wordsFound === most && most * 2 > words.length)
    .sort((a, b) => b.score - a.score || a.capability.id.length - b.capability.id.length);
}
