// What a person can do about the connections of other envhops.
export { disconnect } from '../link/kept-records.ts';
export { answerWaitingLogins } from '../link/logins/login-client.ts';
