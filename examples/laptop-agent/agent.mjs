// Stands where your agent does. It gets one delivery on standard input, and ending with code 0 acknowledges it.
import { json } from 'node:stream/consumers';

const { events } = await json(process.stdin);
const requests = events.map(({ eventType, payload }) => `${eventType} by ${payload.user.login}`);
console.log(`Working on ${process.env.SLUICE_ISSUE_REF}: ${requests.join(', ')}`);
