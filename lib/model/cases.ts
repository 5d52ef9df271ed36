/** How many cases one execution ran, and how they ended. */
export interface Cases {
  ran: number;
  passed: number;
  skipped: number;
  failed: number;
}
