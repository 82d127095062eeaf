// The public library. Its types are in library/api.d.ts, which the package ships as it is.
import { EnvhopError as OwnError } from './base/error.ts';
import type * as Api from './library/api.d.ts';
import { connect as openConnection } from './library/connection.ts';

export const connect: typeof Api.connect = openConnection;
export const EnvhopError: typeof Api.EnvhopError = OwnError;
