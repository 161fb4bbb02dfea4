import type { GraphQLSchema } from 'graphql';
import './activity.js';
import './apiKey.js';
import './blueprint.js';
import { builder } from './builder.js';
import './config.js';
import './delivery.js';
import './evaluate.js';
import './event.js';
import './integration.js';
import './integrationMutations.js';
import './pull.js';
import { enforceRoles } from './roles.js';
import './scalars.js';
import './secret.js';
import './source.js';
import './sourceMutations.js';

export const schema: GraphQLSchema = enforceRoles(builder.toSchema());
