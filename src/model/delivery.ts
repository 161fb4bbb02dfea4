export type DeliveryState =
  | 'pending'
  /** With a pull consumer, who has until `dueAt` to acknowledge it. */
  | 'offered'
  | 'held-budget'
  | 'held-per-issue'
  | 'delivered'
  | 'failed'
  | 'discarded';

export const PENDING_STATES: readonly DeliveryState[] = ['pending', 'offered'];
export const HELD_STATES: readonly DeliveryState[] = ['held-budget', 'held-per-issue'];
/** Still owed, or waiting for a person. */
export const OPEN_STATES: readonly DeliveryState[] = [...PENDING_STATES, ...HELD_STATES, 'failed'];
export const DELIVERY_STATES: readonly DeliveryState[] = [...OPEN_STATES, 'delivered', 'discarded'];

export type DeliveryForm =
  /** The event's own payload. */
  | 'plain'
  /** What the steps made of it. */
  | 'transformed'
  /** A list of events, merged by debounce. */
  | 'burst'
  /** None yet, because a step failed. */
  | 'unbuilt';

export interface Delivery {
  id: number;
  integrationId: number;
  sourceId: number;
  /** The event, or the first of a burst. */
  eventId: number;
  issueRef: string | null;
  state: DeliveryState;
  /** Its place in the queue. A change by a person gives it a new one, which outdates copies in memory. */
  position: number;
  form: DeliveryForm;
  createdAt: number;
  /** When it was created, or last released or retried by a person. `maxAge` counts from here. */
  queuedAt: number;
  dueAt: number;
  attempts: number;
  /** The attempts that count towards giving up: not those made while the destination was down. */
  failures: number;
  /** It has passed the guards, and its body can no longer change. */
  sealed: 0 | 1;
  /** It counts against the guards. */
  charged: 0 | 1;
  /** The hold that a person overruled. */
  waived: DeliveryState | null;
  /** Why it is held, failed or discarded, or how its last attempt failed. */
  message: string | null;
  /** The characters that are read into memory to send it: its event's payload, and its parts. */
  size: number;
}

export interface DeliveryPart {
  deliveryId: number;
  eventId: number;
  /** JSON text. Null means the event's own payload. */
  body: string | null;
}
