import { InputError, LimitError } from '../../model/errors.js';
import { configure } from '../../pipeline/catalog/configure.js';
import type { Services } from '../../pipeline/services.js';
import { dropSecret, saveSecret } from '../../store/tables/access.js';
import { SEALED } from '../../store/tables/sealed.js';
import { refuseIfTaken, refuseIfUsed, usersOfSecret } from '../configure/references.js';

const SECRET_NAME = /^[\w][\w./-]{0,99}$/;
const SECRET_LENGTH = 64 * 1024;

export function setSecret(
  services: Services,
  author: string,
  name: string,
  given: string,
  replace: boolean,
): Promise<void> {
  if (!SECRET_NAME.test(name)) {
    throw new InputError("A secret's name has up to 100 letters, digits, hyphens, underscores, dots and slashes.", [
      'name',
    ]);
  }
  // A pasted or piped value often ends in a line break, which no service counts as part of it.
  const value = given.trim();
  if (value === '') throw new InputError('A secret cannot be empty.', ['value']);
  if (value.length > SECRET_LENGTH)
    throw new LimitError(`A secret holds at most ${SECRET_LENGTH} characters.`, ['value']);
  const secret = { name, sealed: services.store.vault.seal(SEALED.secret.label(name), value), updatedAt: Date.now() };
  return configure(services, { author }, () => {
    refuseIfTaken(!replace && services.catalog.secretNames().has(name), 'a secret', name);
    return { access: (sql) => saveSecret(sql, secret), secret };
  });
}

export function deleteSecret(services: Services, author: string, name: string): Promise<void> {
  return configure(services, { author }, () => {
    if (!services.catalog.secretNames().has(name)) throw new InputError(`No secret is named "${name}".`, ['name']);
    refuseIfUsed(name, usersOfSecret(services.catalog, name), ['name']);
    return { access: (sql) => dropSecret(sql, name) };
  });
}
