import { isObject, stringifyJson, type Json } from '../../model/json/json.js';
import { listOf, textOf } from '../forms/json.js';
import { isGroup } from './GroupEditor.js';
import { OPERATORS } from './LeafEditor.js';

/** A condition on one line, in the builder's words. It may be unsaved, and so need not be valid. */
export function inWords(rule: Json): string {
  if (!isObject(rule)) return stringifyJson(rule);
  const { field, operator, value, ignoreCase, logic, rules, some, every } = rule;
  if (isGroup(rule)) {
    const parts = listOf(rules).map(inWords).join(', ');
    const all = listOf(rules).length === 1 && logic !== 'none' ? parts : `${textOf(logic)} of (${parts})`;
    if (some === undefined && every === undefined) return all;
    return `for ${some === undefined ? 'every' : 'some'} item in ${textOf(some ?? every)} (${all})`;
  }
  const known = OPERATORS[textOf(operator)];
  if (field === undefined || !known) return stringifyJson(rule);
  const words = [textOf(field), known.label, value !== undefined && stringifyJson(value), ignoreCase && 'in any case'];
  return words.filter((word) => typeof word === 'string').join(' ');
}
