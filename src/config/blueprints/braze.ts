// Braze's /users/track. What it is known to skip fails in the template, and so fails alone and not with its batch.
import { objection } from '../../kinds/kind.js';
import { all, literal, optional, required, type BuiltInBlueprint } from './contract.js';

type Answers = { endpoint: string; keySecret: string; purchaseTypes: string[]; consentField: string; currency: string };

/** Braze takes 75 objects in a request, and under some contracts 50. Each event makes one. */
const BATCH_SIZE = 50;

/** The lists are built as values, so that every batch writes the same YAML, which is parsed once. */
const body = ({
  purchaseTypes,
  currency,
}: Answers): string => String.raw`{{- $attributes := list }}{{ $events := list }}{{ $purchases := list }}
{{- if not .events }}{{ fail "The braze blueprint needs delivery.batch." }}{{ end }}
{{- range .events }}
  {{- $call := .payload }}{{ $given := $call.properties }}{{ $traits := $call.traits }}
  {{- $user := dict "email" $traits.email }}
  {{- with toString $call.userId }}{{ $user = dict "external_id" . }}{{ end }}
  {{- range $name, $_ := omit $given }}
    {{- if or (eq $name "") (hasPrefix "$" $name) (gt (len $name) 255) }}
      {{- fail "Braze takes no property whose name is empty, starts with $ or is over 255 characters long." }}
    {{- end }}
  {{- end }}
  {{- if eq .eventType "identify" }}
    {{- with $traits.firstName }}{{ $user = merge $user (dict "first_name" .) }}{{ end }}
    {{- with $traits.lastName }}{{ $user = merge $user (dict "last_name" .) }}{{ end }}
    {{- $rest := omit $traits "firstName" "lastName" "external_id" "braze_id" "user_alias" "_update_existing_only" }}
    {{- $attributes = append $attributes (merge $user $rest) }}
  {{- else if has .eventType (list ${purchaseTypes.map(literal).join(' ')}) }}
    {{- $currency := upper (or $given.currency ${literal(currency)}) }}
    {{- if not (regexMatch "^-?[0-9]+(\\.[0-9]+)? [A-Z]{3}$" (print $given.revenue " " $currency)) }}
      {{- fail "A purchase needs a number in properties.revenue, and a currency of three letters." }}
    {{- end }}
    {{- $product := trunc 255 (or $given.product_id .eventType) }}
    {{- $rest := omit $given "time" "event_name" "product_id" "quantity" "price" "currency" }}
    {{- $bought := dict "product_id" $product "price" (float64 $given.revenue) "currency" $currency }}
    {{- $purchases = append $purchases (merge $user $bought (dict "time" .occurredAt "properties" $rest)) }}
  {{- else }}
    {{- $event := dict "name" .eventType "time" .occurredAt "properties" (omit $given "time" "event_name") }}
    {{- $events = append $events (merge $user $event) }}
  {{- end }}
{{- end }}
{{ with $attributes }}attributes: {{ . }}{{ end }}
{{ with $events }}events: {{ . }}{{ end }}
{{ with $purchases }}purchases: {{ . }}{{ end }}
`;

export const braze: BuiltInBlueprint = {
  name: 'braze',
  description:
    'Sends Segment calls to Braze in batches: only those with an email address, and purchases only with consent.',
  parameters: [
    required('endpoint', 'text', "Your Braze instance's REST address, such as https://rest.iad-01.braze.com."),
    required('keySecret', 'secret', 'The stored API key, with the permission users.track.'),
    optional('purchaseTypes', 'list', 'The event types that are purchases. They need properties.revenue.', [
      'Purchase',
    ]),
    optional('consentField', 'field', 'The field that must be true for a purchase.', 'traits.opted_in_marketing'),
    optional('currency', 'text', 'For a purchase with no properties.currency.', 'USD'),
  ],
  ignoresSignatures: true,
  expand(answers: Answers) {
    const isSet = (field: string): { field: string; operator: string } => ({ field, operator: 'is_set' });
    const purchase = all({ field: answers.consentField, operator: 'equals', value: true }, isSet('properties.revenue'));
    return {
      filters: all(isSet('traits.email')),
      event_filters: Object.fromEntries(answers.purchaseTypes.map((type) => [type, purchase])),
      destination: {
        type: 'webhook',
        url: `${answers.endpoint.replace(/\/$/, '')}/users/track`,
        headers: { Authorization: { secret: answers.keySecret, prefix: 'Bearer ' } },
        body: body(answers),
        errorPointer: '/errors',
      },
      delivery: { batch: { size: BATCH_SIZE, wait: '1s' } },
    };
  },
  *objections({ currency }: Answers) {
    if (!/^[a-z]{3}$/i.test(currency)) yield objection(currency, 'Expected three letters, such as EUR.', 'currency');
  },
};
