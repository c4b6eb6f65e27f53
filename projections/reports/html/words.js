// Numbers, durations and times as people read them. Times are in the reader's own zone.

const UNITS = [["d", 86400], ["h", 3600], ["m", 60], ["s", 1]];
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

const number = (value) => value.toLocaleString();
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const day = (at) => DATE.format(new Date(at));
const moment = (at) => TIME.format(new Date(at));
const isKnown = (at) => Boolean(at) && Date.parse(at) > 0; // a brief with no date is adopted at the epoch

// In its two largest units, as the verbs give it.
function spoken(seconds, units = 2) {
  let left = Math.round(seconds);
  const parts = [];
  for (const [unit, size] of UNITS) {
    const count = Math.floor(left / size);
    left -= count * size;
    if (count || parts.length) parts.push(count + unit);
  }
  return parts.slice(0, units).join(" ") || "0s";
}

function milliseconds(value) {
  return value < 60_000 ? `${number(Math.round(value * 10) / 10)} ms` : spoken(value / 1000);
}

function time(at) {
  if (!isKnown(at)) return h("span.faint", {}, "undated");
  return h("time", { datetime: new Date(at).toISOString(), title: EXACT_TIME.format(new Date(at)) }, moment(at));
}

// Without an offset, which is how a datetime-local input and the chart library take a local time.
function localIso(at) {
  const date = new Date(at);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
