import type { CallEstimate, Cost } from '../../actions/insight/callCounter.js';
import type { HoldTotal } from '../../pipeline/guard/simulation.js';
import { builder } from '../support/builder.js';
import { enumOf } from '../support/enums.js';

const CostBasisRef = enumOf('CostBasis', 'Where the cost of one run is taken from.', {
  reported: "The average that the saved integration's latest runs reported.",
  estimate: 'The `estimate` of its spending limit.',
});

const CostRef = builder.objectRef<Cost>('CostEstimate').implement({
  description: 'What calls would have cost, in your own unit.',
  fields: (t) => ({
    total: t.exposeFloat('total', { description: 'For all the calls.' }),
    perRun: t.exposeFloat('perRun', { description: 'For each.' }),
    basis: t.expose('basis', { type: CostBasisRef, description: 'Where `perRun` comes from.' }),
  }),
});

const HoldTotalRef = builder.objectRef<HoldTotal>('HoldEstimate').implement({
  description: 'What one guard would have held.',
  fields: (t) => ({
    guard: t.exposeString('guard', { description: "The guard's key." }),
    deliveries: t.exposeInt('deliveries', { description: 'Deliveries that it held at any time.' }),
    stillHeld: t.exposeInt('stillHeld', { description: 'Those that it would still hold.' }),
  }),
});

export const CallEstimateRef = builder.objectRef<CallEstimate>('CallEstimate').implement({
  description:
    'The calls that an integration would have made by now, had its destination taken each at once. ' +
    '`matched` is the sum of the other counts.',
  fields: (t) => ({
    matched: t.exposeInt('matched', { description: "Events that pass the source's and the integration's filters." }),
    droppedBySteps: t.exposeInt('droppedBySteps', { description: 'Events that a step drops.' }),
    stepFailures: t.exposeInt('stepFailures', { description: 'Events on which a step fails.' }),
    merged: t.exposeInt('merged', {
      description: 'Events that debounce or a batch adds to the delivery of an earlier one.',
    }),
    discarded: t.exposeInt('discarded', { description: 'Deliveries that a later event cancelled or superseded.' }),
    held: t.exposeInt('held', {
      description: 'Deliveries that a guard would still hold, or that outlived `maxAge` while waiting.',
    }),
    calls: t.exposeInt('calls', { description: 'Deliveries made, including those that first were held.' }),
    holds: t.expose('holds', { type: [HoldTotalRef], description: 'Each guard that held a delivery.' }),
    cost: t.expose('cost', {
      type: CostRef,
      nullable: true,
      description: 'Null when no run has reported a cost, and no guard estimates one.',
    }),
  }),
});
