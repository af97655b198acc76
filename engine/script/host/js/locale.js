// The toLocale…String methods. There is no Intl, so they write English, and refuse what they would get wrong.
(function () {
  /** @param {string} method @param {string} what @param {string} instead */
  function unsupported(method, what, instead) {
    const hint = `a bundle has no Intl; ${instead}`;
    return Object.assign(new RangeError(`${method}: ${what} is not supported\nhint: ${hint}`), { hint });
  }

  /** Returns whether the locale is British. @param {string} method @param {unknown} locales @param {object | undefined} options @param {string[]} known */
  function check(method, locales, options, known) {
    const locale = String((Array.isArray(locales) ? locales[0] : locales) ?? "en").toLowerCase();
    if (!["en", "en-us", "en-gb", "default"].includes(locale)) throw unsupported(method, `the locale ${locales}`, "use en-US or en-GB, or a vendored package");
    for (const [name, value] of Object.entries(options ?? {})) {
      if (value !== undefined && !known.includes(name)) throw unsupported(method, `the option ${name}`, `use only ${known.join(", ")}, or a vendored package`);
    }
    return locale === "en-gb";
  }

  /** @param {number | bigint} number @param {unknown} locales @param {Intl.NumberFormatOptions} [options] */
  function formatNumber(number, locales, options) {
    check("toLocaleString", locales, options, ["minimumFractionDigits", "maximumFractionDigits", "useGrouping"]);
    const { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3), useGrouping = true } = options ?? {};
    if (typeof number === "number" && !Number.isFinite(number)) return String(number).replace("Infinity", "∞");
    const [whole, fraction = ""] = (typeof number === "number" && Math.abs(number) < 1e21 ? number.toFixed(most) : String(BigInt(number))).split(".");
    const grouped = useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole;
    return [grouped, fraction.replace(/0+$/, "").padEnd(least, "0")].filter(Boolean).join(".");
  }

  /** @param {number} number */
  const twoDigits = (number) => String(number).padStart(2, "0");

  /** @param {string} method @param {("date" | "time")[]} parts */
  const dateMethod = (method, parts) => (/** @type {Date} */ date, /** @type {unknown} */ locales, /** @type {Intl.DateTimeFormatOptions} */ options) => {
    if (Number.isNaN(Date.prototype.getTime.call(date))) return "Invalid Date";
    const british = check(method, locales, options, ["timeZone", "hour12"]);
    const { timeZone, hour12 = !british } = options ?? {};
    if (timeZone !== undefined && !/^(etc\/)?(utc|gmt)$/i.test(timeZone)) throw unsupported(method, `the time zone ${timeZone}`, "leave it out for the user's own, or use UTC");

    const shown = new Date(date.getTime() - (timeZone ? 0 : date.getTimezoneOffset() * 60_000));
    const [day, month, year, hour] = [shown.getUTCDate(), shown.getUTCMonth() + 1, shown.getUTCFullYear(), shown.getUTCHours()];
    const rest = `${twoDigits(shown.getUTCMinutes())}:${twoDigits(shown.getUTCSeconds())}`;
    const half = hour < 12 ? "AM" : "PM";
    const text = {
      date: british ? `${twoDigits(day)}/${twoDigits(month)}/${year}` : `${month}/${day}/${year}`,
      time: hour12 ? `${hour % 12 || 12}:${rest} ${british ? half.toLowerCase() : half}` : `${twoDigits(hour)}:${rest}`,
    };
    return parts.map((part) => text[part]).join(", ");
  };

  /** @typedef {(value: any, locales: any, options: any) => string} Method */
  /** @type {Record<string, Method>} */
  const methods = {
    "Number.toLocaleString": (number, locales, options) => formatNumber(Number(number), locales, options),
    "BigInt.toLocaleString": (number, locales, options) => formatNumber(BigInt(number), locales, options),
    "Array.toLocaleString": (list, locales, options) => Array.from(list, (/** @type {any} */ item) => item?.toLocaleString(locales, options) ?? "").join(),
    "Date.toLocaleString": dateMethod("toLocaleString", ["date", "time"]),
    "Date.toLocaleDateString": dateMethod("toLocaleDateString", ["date"]),
    "Date.toLocaleTimeString": dateMethod("toLocaleTimeString", ["time"]),
  };
  return methods;
});
