/** For every command that takes a condition or a query. */
export const TIME_ZONE_OPTION = {
  timezone: { value: 'ZONE', help: "A time zone such as Europe/Paris, instead of the dump's or UTC" },
} as const;
