// HTML's character references: all by number, and the common ones by name.

/** Names for consecutive characters; - has none. @param {number} first @param {string} names */
const run = (first, names) => names.trim().split(/\s+/).map((name, i) => /** @type {const} */ ([name, String.fromCharCode(first + i)]));

const LATIN = `
  nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute micro para middot
  cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml
  Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig
  agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute
  ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml`;
const GREEK = `
  Alpha Beta Gamma Delta Epsilon Zeta Eta Theta Iota Kappa Lambda Mu Nu Xi Omicron Pi Rho - Sigma Tau Upsilon Phi Chi Psi Omega -
  - - - - - - alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigmaf sigma tau upsilon phi
  chi psi omega`;
const OTHERS = {
  amp: "&", lt: "<", gt: ">", quot: "\"", apos: "'", ndash: "–", mdash: "—", lsquo: "‘", rsquo: "’", sbquo: "‚", ldquo: "“",
  rdquo: "”", bdquo: "„", lsaquo: "‹", rsaquo: "›", hellip: "…", bull: "•", dagger: "†", Dagger: "‡", permil: "‰", prime: "′",
  Prime: "″", euro: "€", trade: "™", larr: "←", uarr: "↑", rarr: "→", darr: "↓", harr: "↔", lArr: "⇐", rArr: "⇒", hArr: "⇔",
  minus: "−", le: "≤", ge: "≥", ne: "≠", asymp: "≈", equiv: "≡", infin: "∞", sum: "∑", prod: "∏", radic: "√", isin: "∈",
  OElig: "Œ", oelig: "œ", Scaron: "Š", scaron: "š", check: "✓", ensp: " ", emsp: " ", thinsp: " ", zwj: "\u200d", zwnj: "\u200c",
  lrm: "", rlm: "",
};
const NAMED = new Map([...run(0xa0, LATIN), ...run(0x391, GREEK), ...Object.entries(OTHERS)]);

/** What pages mean by the numbers 128 to 159. */
const WINDOWS_1252 = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";

/** @param {number} code */
function character(code) {
  if (code >= 128 && code < 160) return WINDOWS_1252[code - 128];
  return code > 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? String.fromCodePoint(code) : "\ufffd";
}

/** Leaves an unknown name as it is. @param {string} text */
export function decode(text) {
  if (!text.includes("&")) return text;
  return text.replace(/&(?:#(\d{1,8}|x[\da-f]{1,6});?|(\w{2,8});)/gi, (whole, number, name) =>
    number ? character(/^x/i.test(number) ? parseInt(number.slice(1), 16) : Number(number)) : (NAMED.get(name) ?? whole),
  );
}
