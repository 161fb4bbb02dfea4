// Linear gives only the id of a label that was taken off. Its name is remembered from the events that held it.
import { child, isObject, valueAt, type Json } from '../../../../model/json/json.js';
import type { Recall } from '../../../steps/contract.js';
import { objectIn, objectsIn, textIn } from './tracker.js';

const keyOf = (label: Json | undefined): string => `label ${textIn(label, 'id')}`;

function labelsIn(root: Json): Json[] {
  const labels = [objectIn(child(root, 'label')), ...objectsIn(valueAt(root, 'issue', 'labels'))];
  return labels.filter((label) => textIn(label, 'id'));
}

export const labelNames: Recall = {
  profileKeys: (root) => labelsIn(root).map(keyOf),
  edit(root, _, arrival) {
    if (!arrival || !isObject(root)) return root;
    const { profiles, redactions, now } = arrival;
    const known = (label: Json | undefined): Json | undefined => profiles.get(keyOf(label))?.traits[0]?.[2];
    // A name that the source removes or hashes must not be kept here either.
    const storable = new Set(labelsIn(redactions.all(root, new Set())).map((label) => textIn(label, 'name')));
    for (const label of labelsIn(root)) {
      const name = textIn(label, 'name');
      if (name && storable.has(name) && name !== known(label))
        profiles.set(keyOf(label), { traits: [['name', now, name]] });
    }
    const name = textIn(root, 'label', 'name') ? undefined : known(root.label);
    return name === undefined ? root : { ...root, label: { ...objectIn(root.label), name } };
  },
};
