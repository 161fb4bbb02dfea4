// Sorts the documents of a text into what they declare. Nothing is validated yet beyond what that takes.
import type { Path } from '../../model/errors.js';
import { isObject, valueAt, type Json, type JsonObject } from '../../model/json/json.js';
import { quoted, wrongChoice, wrongType, type Problems } from '../../schema/problems.js';
import { isFunctionKind } from '../manifests/functionManifest.js';
import { functionBlueprintName, MANIFEST_KINDS, manifestName } from '../manifests/manifests.js';
import type { YamlFile } from '../yaml/file.js';

const SECTIONS = ['sources', 'integrations', 'blueprints'] as const;

type ManifestKind = (typeof MANIFEST_KINDS)[number];
type Section = (typeof SECTIONS)[number] | 'services';

export interface Declaration {
  /** Undefined when it has no usable name, which validation reports. */
  name: string | undefined;
  /** Set for a manifest. */
  kind?: ManifestKind;
  input: Json;
  /** Taken out of `input`, because it is no part of the definition. */
  renamedFrom?: Json;
  path: Path;
}

export type Declarations = Record<Section, Declaration[]>;

const SECTION_OF: Record<ManifestKind, Section> = {
  Filter: 'blueprints',
  Transform: 'blueprints',
  Channel: 'sources',
  Subscription: 'integrations',
  Service: 'services',
};

export function findDeclarations(file: YamlFile, problems: Problems): Declarations {
  const declarations: Declarations = { sources: [], integrations: [], blueprints: [], services: [] };
  for (const [index, document] of file.documents.entries()) {
    if (document === null) continue;
    if (!isObject(document)) problems.add(wrongType(`a mapping with ${SECTIONS.join(', ')}`, document), [index]);
    else if ('kind' in document || 'apiVersion' in document) addManifest(document, [index], declarations, problems);
    else addSections(document, [index], declarations, problems);
  }
  for (const section of Object.values(declarations)) findRepeats(section, file, problems);
  return declarations;
}

function addSections(document: JsonObject, path: Path, declarations: Declarations, problems: Problems): void {
  // `x-` keys are a place for anchors, and `$schema` is how a JSON file tells an editor its schema.
  // Only `sluice stream` reads `deadLetter`, so that one file serves it, the server and `sluice test`.
  const meant = Object.entries(document).filter(([key]) => !/^(?:x-|(?:\$schema|deadLetter)$)/.test(key));
  problems.addUnknownKeys(Object.fromEntries(meant), SECTIONS, path);
  for (const section of SECTIONS) {
    const items = document[section] ?? [];
    if (!Array.isArray(items)) {
      problems.add(`${wrongType('a list', items)} Start each item with "- name:".`, [...path, section]);
      continue;
    }
    for (const [index, input] of items.entries()) {
      const name = valueAt(input, 'name');
      declarations[section].push({
        name: typeof name === 'string' ? name : undefined,
        ...(section === 'blueprints' ? { input } : splitRename(input)),
        path: [...path, section, index],
      });
    }
  }
}

function splitRename(given: Json): Pick<Declaration, 'input' | 'renamedFrom'> {
  if (!isObject(given)) return { input: given };
  const { renamedFrom, ...input } = given;
  return { input, renamedFrom };
}

function addManifest(input: JsonObject, path: Path, declarations: Declarations, problems: Problems): void {
  const kind = MANIFEST_KINDS.find((known) => known === input.kind);
  if (!kind) return problems.add(wrongChoice(input.kind, MANIFEST_KINDS), [...path, 'kind']);
  const given = problems.attempt(() => manifestName(input, path));
  if (given === undefined) return;
  const name = isFunctionKind(kind) ? functionBlueprintName(kind, given) : given;
  declarations[SECTION_OF[kind]].push({ name, kind, input, path });
}

function findRepeats(section: readonly Declaration[], file: YamlFile, problems: Problems): void {
  const firstPaths = new Map<string, Path>();
  for (const { name, kind, path } of section) {
    if (name === undefined) continue;
    const namePath = kind ? [...path, 'metadata', 'name'] : [...path, 'name'];
    const first = firstPaths.get(name);
    if (first) problems.add(`The name ${quoted(name)} is already used on ${file.placeOf(first)}.`, namePath);
    else firstPaths.set(name, namePath);
  }
}
