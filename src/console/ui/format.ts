export function count(value: number): string {
  return value.toLocaleString('en');
}

/** A cost, which is exact to a millionth. */
export function amount(value: number): string {
  return value.toLocaleString('en', { maximumFractionDigits: 6 });
}

export function plural(value: number, noun: string): string {
  const nouns = `${noun.replace(/(?<![aeiou])y$/, 'ie')}s`;
  return `${count(value)} ${value === 1 ? noun : nouns}`;
}

/** `NOT_SET` and `not_set` become "Not set". */
export function sentenceCase(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll(/[_-]/g, ' ');
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const FULL = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
const RELATIVE = new Intl.RelativeTimeFormat('en', { style: 'short' });

export function fullTime(time: string): string {
  return FULL.format(new Date(time));
}

/** The time of day for today, and the date for any other day. */
export function shortTime(time: string): string {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? CLOCK : DAY).format(date);
}

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function relativeTime(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return RELATIVE.format(Math.trunc(seconds / unit[1]), unit[0]);
  return seconds > 1 ? RELATIVE.format(Math.round(seconds), 'second') : 'just now';
}
