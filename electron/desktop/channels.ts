/** A page has loaded, and wants its snapshot. */
export const OPEN_CHANNEL = 'requorum:open';
export const MESSAGE_CHANNEL = 'requorum:message';
