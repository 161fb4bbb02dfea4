// The API spells an enum's members as `RATE_LIMITED`. Files, options and the code spell them as `rate-limited`.

export function enumName(value: string): string {
  return value.toUpperCase().replaceAll('-', '_');
}

export function enumValue(name: string): string {
  return name.toLowerCase().replaceAll('_', '-');
}
