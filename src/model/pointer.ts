import { InputError, type Path } from './errors.js';

/** The keys that an RFC 6901 JSON Pointer names. The empty pointer is the whole document. */
export function parsePointer(pointer: string, path: Path = []): string[] {
  if (pointer === '') return [];
  if (!pointer.startsWith('/')) {
    const example = `/${pointer.replaceAll('.', '/')}`;
    throw new InputError(`A JSON Pointer starts with a slash, such as "${example}", but got "${pointer}".`, path);
  }
  if (/~(?![01])/.test(pointer)) {
    throw new InputError(`In a JSON Pointer, write a tilde as ~0 and a slash as ~1, but got "${pointer}".`, path);
  }
  return pointer
    .slice(1)
    .split('/')
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** The keys that a field names: a JSON Pointer, or a dotted path. */
export function parseField(field: string, path: Path = []): string[] {
  if (field === '' || field.startsWith('/')) return parsePointer(field, path);
  const keys = field.split('.');
  if (keys.includes('')) {
    throw new InputError(`"${field}" has an empty part. For a key with a dot in it, use a JSON Pointer.`, path);
  }
  return keys;
}

export function formatPointer(keys: readonly string[]): string {
  return keys.map((key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
}
