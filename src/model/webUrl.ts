/** Null for anything but a whole address that starts with https:// or http://. */
export function webUrl(address: unknown): URL | null {
  const url = typeof address === 'string' ? URL.parse(address) : null;
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : null;
}
