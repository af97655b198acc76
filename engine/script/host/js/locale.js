// Number.prototype.toLocaleString. There is no Intl, so every locale is English.
(function () {
  return {
    /** @param {number} number @param {{minimumFractionDigits?: number, maximumFractionDigits?: number}} [options] */
    formatNumber(number, { minimumFractionDigits: least = 0, maximumFractionDigits: most = Math.max(least, 3) } = {}) {
      if (!(Math.abs(number) < 1e21)) return String(number);
      const [whole, fraction = ""] = number.toFixed(most).split(".");
      const grouped = whole.replace(/\B(?=(\d{3})+$)/g, ",");
      return [grouped, fraction.replace(/0+$/, "").padEnd(least, "0")].filter(Boolean).join(".");
    },
  };
});
