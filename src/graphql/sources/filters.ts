import type { FilterRule, SourceFilters } from '../../model/definitions.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';

const FilterRuleType = enumOf('FilterRuleType', 'What a source rule looks at.', {
  'event-type': "`pattern` is a glob on the event's type.",
  payload: '`pattern` is a glob on the value at `pointer`.',
  branch: "`pattern` is a path glob on a pull request's base branch or a push's branch.",
  label: '`pattern` is a glob on any current label, ignoring case.',
  condition: '`condition` must hold.',
});

const ABOUT = {
  type: 'What the rule looks at.',
  pointer: 'A JSON Pointer into the payload, for a PAYLOAD rule. A `*` segment means any element of an array.',
  pattern: 'What the whole value must match. `*` is any text, `?` is one character, and all else is literal.',
  condition: 'A condition, for a CONDITION rule.',
  include: 'When there are any, an event must match one of them.',
  exclude: 'An event that matches one of them is blocked.',
};

export const FilterRuleRef = builder.objectRef<FilterRule>('FilterRule').implement({
  description: 'One include or exclude rule.',
  fields: (t) => ({
    type: t.expose('type', { type: FilterRuleType, description: ABOUT.type }),
    pointer: t.exposeString('pointer', { nullable: true, description: ABOUT.pointer }),
    pattern: t.exposeString('pattern', { nullable: true, description: ABOUT.pattern }),
    condition: t.expose('condition', { type: 'JSON', nullable: true, description: ABOUT.condition }),
  }),
});

export const FiltersRef = builder.objectRef<SourceFilters>('EventSourceFilters').implement({
  description: 'The rules that decide which events of a source go on.',
  fields: (t) => ({
    include: t.expose('include', { type: [FilterRuleRef], description: ABOUT.include }),
    exclude: t.expose('exclude', { type: [FilterRuleRef], description: ABOUT.exclude }),
  }),
});

const FilterRuleInput = builder.inputType('FilterRuleInput', {
  description: 'One include or exclude rule.',
  fields: (t) => ({
    type: t.field({ type: FilterRuleType, required: true, description: ABOUT.type }),
    pointer: t.string({ description: ABOUT.pointer }),
    pattern: t.string({ description: ABOUT.pattern }),
    condition: t.field({ type: 'JSON', description: ABOUT.condition }),
  }),
});

export const FiltersInput = builder.inputType('EventSourceFiltersInput', {
  description: 'Source rules. A list that is left out stays as it is, or on a new source has its default rules.',
  fields: (t) => ({
    include: t.field({ type: [FilterRuleInput], description: ABOUT.include }),
    exclude: t.field({ type: [FilterRuleInput], description: ABOUT.exclude }),
  }),
});
