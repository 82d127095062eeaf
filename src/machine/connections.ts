// What a person can do about the connections of other envhops.
export { GROUP_VARIABLE } from '../link/kept-connection.ts';
export { disconnect, disconnectGroup } from '../link/kept-records.ts';
export { answerWaitingLogins } from '../link/logins/login-client.ts';
