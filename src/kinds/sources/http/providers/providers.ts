import { SECOND } from '../../../../model/duration.js';
import { hubProof, type Proof } from '../../signature.js';
import { gitLabRefIn, translateGitLab } from './gitlab.js';
import { labelNames } from './labelNames.js';
import { linearRefIn, translateLinear } from './linear.js';
import type { Provider } from './provider.js';

/** Each window is the one that the provider's own library allows. */
const FIVE_MINUTES = { unit: SECOND, window: 300 };

/** Svix, on which the standard is based, gives the same headers another first word. */
function standard(word: 'webhook' | 'svix'): Proof {
  return {
    header: `${word}-signature`,
    encoding: 'base64',
    prefix: 'v1,',
    separator: ' ',
    before: `{${word}-id}.{${word}-timestamp}.`,
    time: { at: `{${word}-timestamp}`, ...FIVE_MINUTES },
    decodesSecret: true,
  };
}

export const PROVIDERS: Readonly<Record<string, Provider>> = {
  stripe: {
    title: 'Stripe',
    advice: 'In Workbench > Webhooks, add a destination with this address. Stripe then shows its signing secret.',
    givesSecret: true,
    proofs: [
      {
        header: 'stripe-signature',
        prefix: 'v1=',
        separator: ',',
        before: '{stripe-signature t}.',
        time: { at: '{stripe-signature t}', ...FIVE_MINUTES },
      },
    ],
    type: ['{/type}'],
    id: ['{/id}'],
    ref: ['{/data/object/id}', '{/related_object/id}'],
    time: ['{/created}'],
    credentials: ['/data/object/client_secret'],
  },
  slack: {
    title: 'Slack',
    advice:
      "Give Sluice the Signing Secret on your app's Basic Information page. Then enter this address as the Request URL under Event Subscriptions.",
    givesSecret: true,
    proofs: [
      {
        header: 'x-slack-signature',
        prefix: 'v0=',
        before: 'v0:{x-slack-request-timestamp}:',
        time: { at: '{x-slack-request-timestamp}', ...FIVE_MINUTES },
      },
    ],
    type: ['{/event/type}', '{/command}', '{/type}'],
    id: ['{/event_id}', '{/type} {/trigger_id}', '{/command} {/trigger_id}'],
    ref: ['{/event/channel}/{/event/thread_ts}', '{/event/channel}/{/event/ts}'],
    time: ['{/event_time}'],
    handshake: ['{/challenge}', '{/ssl_check}'],
    answersEmpty: true,
    formField: 'payload',
    credentials: ['/token', '/event/bot_access_token', '/bot_access_token'],
  },
  gitlab: {
    title: 'GitLab',
    advice:
      "In the project's Settings > Webhooks, enter this address and, as the secret token, the webhook secret. Choose comments, issues and merge requests.",
    givesSecret: false,
    proofs: [standard('webhook'), { header: 'x-gitlab-token', algorithm: 'token' }],
    type: ['{/object_kind}', '{/event_name}'],
    id: ['{idempotency-key}', '{webhook-id}'],
    ref: [
      '{/project/path_with_namespace}#{/issue/number}',
      '{/project/path_with_namespace}!{/pull_request/number}',
      '{/issue/html_url}',
    ],
    time: ['{/object_attributes/updated_at}'],
    translate: translateGitLab,
    refIn: gitLabRefIn,
    rules: [{ type: 'payload', pointer: '/restricted', pattern: 'true' }],
  },
  linear: {
    title: 'Linear',
    advice:
      'In Settings > API > Webhooks, add a webhook with this address, for issues and comments. Linear then shows its signing secret.',
    givesSecret: true,
    proofs: [{ header: 'linear-signature', time: { at: '{/webhookTimestamp}', unit: 1, window: 60 } }],
    type: ['{/type}.{/action}', '{/type}'],
    id: ['{linear-delivery}'],
    ref: ['{/issue/identifier}'],
    time: ['{/createdAt}'],
    translate: translateLinear,
    refIn: linearRefIn,
    recall: labelNames,
  },
  sentry: {
    title: 'Sentry',
    advice:
      'In Settings > Custom Integrations, make an internal integration with this address as its Webhook URL. Its Client Secret is the signing secret.',
    givesSecret: true,
    proofs: [{ header: 'sentry-hook-signature' }],
    type: ['{sentry-hook-resource}.{/action}'],
    // A retry, which only a published integration gets, has a new request id and time, and its body is built again. So
    // what can happen only once goes by its own id. An equal body is no sign of a retry: nothing is sent when an issue
    // is unassigned, so assigning it again looks the same.
    id: [
      '{request-id}',
      'issue {/data/issue/id} {/action=created}',
      'comment {/data/comment_id} {/action=created}',
      'comment {/data/comment_id} {/action=deleted}',
      'installation {/data/installation/uuid} {/action}',
      'error {/data/error/event_id}',
      'alert {/data/event/event_id} {/data/triggered_rule}',
      'incident {/data/metric_alert/id} {/action=resolved}',
    ],
    ref: ['{/data/issue/id}', '{/data/event/issue_id}', '{/data/error/issue_id}', '{/data/issue_id}'],
    credentials: ['/data/installation/code'],
  },
  shopify: {
    title: 'Shopify',
    advice:
      "In Settings > Notifications > Webhooks, create a JSON webhook with this address. That page shows the signing secret. An app's webhooks use its client secret.",
    givesSecret: true,
    proofs: [{ header: 'x-shopify-hmac-sha256', encoding: 'base64' }],
    type: ['{x-shopify-topic}'],
    // One action in a shop has one event id, however many topics and objects it touches.
    id: ['{x-shopify-webhook-id}', '{x-shopify-event-id} {x-shopify-topic} {/id}'],
    ref: ['{/admin_graphql_api_id}'],
    time: ['{x-shopify-triggered-at}'],
  },
  pagerduty: {
    title: 'PagerDuty',
    advice:
      'In Integrations > Generic Webhooks (v3), add a webhook with this address. PagerDuty then shows its signing secret, once.',
    givesSecret: true,
    proofs: [{ header: 'x-pagerduty-signature', prefix: 'v1=', separator: ',' }],
    type: ['{/event/event_type}'],
    id: ['{/event/id}'],
    ref: ['{/event/data/incident/id}', '{/event/data/id}'],
    time: ['{/event/occurred_at}'],
  },
  bitbucket: {
    title: 'Bitbucket',
    advice: 'In Repository settings > Webhooks, add a webhook with this address and the webhook secret.',
    givesSecret: false,
    proofs: [hubProof('x-hub-signature')],
    type: ['{x-event-key}'],
    // Here and below, Cloud comes first and then Data Center.
    id: ['{x-request-uuid}', '{x-request-id}'],
    ref: [
      '{/repository/full_name}#{/pullrequest/id}',
      '{/pullRequest/toRef/repository/project/key}/{/pullRequest/toRef/repository/slug}#{/pullRequest/id}',
    ],
  },
  gitea: {
    title: 'Gitea',
    advice:
      "In the repository's Settings > Webhooks, add a Gitea webhook with this address and the webhook secret. Keep the content type application/json.",
    givesSecret: false,
    proofs: [{ header: 'x-gitea-signature' }],
    type: ['{x-gitea-event}'],
    id: ['{x-gitea-delivery}'],
    ref: ['{/repository/full_name}#{/issue/number}', '{/repository/full_name}#{/pull_request/number}'],
    // Old releases put the secret itself in the body.
    credentials: ['/secret'],
  },
  'standard-webhooks': {
    title: 'Standard Webhooks',
    advice: 'Add an endpoint with this address at the sender. It then shows a signing secret that starts with whsec_.',
    givesSecret: true,
    proofs: [standard('webhook'), standard('svix')],
    type: ['{/type}'],
    id: ['{webhook-id}', '{svix-id}'],
    ref: [],
    time: ['{/timestamp}'],
  },
};
