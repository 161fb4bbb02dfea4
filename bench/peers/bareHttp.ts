// The ceiling for taking events in: node:http and JSON.parse, storing nothing.
import { serveIntake } from './intake.js';

serveIntake(() => {});
