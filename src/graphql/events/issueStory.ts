import { issueStory, type IssueStory } from '../../actions/insight/issueStory.js';
import { builder } from '../support/builder.js';
import { pageArgs } from '../support/paging.js';
import { SourceRef } from '../support/refs.js';
import { EventConnection, pageOfEvents } from './event.js';

const IssueStoryRef = builder.objectRef<IssueStory>('IssueStory').implement({
  description: 'All that happened to one issue, or why nothing did.',
  fields: (t) => ({
    ref: t.exposeString('ref', { description: 'Its reference, such as `owner/name#42`.' }),
    seen: t.exposeBoolean('seen', { description: 'Whether any event about it is stored.' }),
    summary: t.exposeString('summary', {
      description: 'For people: whether Sluice has seen it and, if not, which source should have.',
    }),
    otherRefs: t.exposeStringList('otherRefs', {
      description: 'Other recent issues that a short name such as `#42` matches. The story is that of the latest.',
    }),
    expectedSources: t.expose('expectedSources', {
      type: [SourceRef],
      description: 'The sources that should get its events. Their `health` may say why some are missing.',
    }),
    events: t.field({
      type: EventConnection,
      description: 'Newest first. Each has its verdict and reasons in `explanation`, and holds and runs in `activity`.',
      args: pageArgs,
      resolve: ({ ref, search }, args, { api }) => pageOfEvents(api, { issueRef: ref, search }, args),
    }),
  }),
});

builder.queryField('issueStory', (t) =>
  t.field({
    type: IssueStoryRef,
    nullable: true,
    description: "An issue's story. Null when the text names no issue.",
    args: {
      issue: t.arg.string({
        required: true,
        description: 'Its web address, or a reference such as `owner/name#42`, `#42` or `OPS-7`.',
      }),
    },
    resolve: (_, { issue }, { api }) => issueStory(api.app, issue),
  }),
);
