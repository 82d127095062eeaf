/** What a `!command` prints that needs the person's answer. The mod sees that, and asks. */
export const NOT_YET = 'Nothing ran: envhop had to ask first. After a yes, run it again.';
