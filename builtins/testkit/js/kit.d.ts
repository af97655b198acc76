// What the files in this folder know of the Go code around them.

/** The methods of methods.go. Each takes an instance's id first. */
type KitMethods = Record<string, (id: number, ...args: unknown[]) => Promise<any>>;

/** A failure, as report.go shows it. */
interface TestFailure {
  message: string;
  /** file:line of each caller in the author's source, innermost first. */
  sites: string[];
  /** The two sides of a diff. */
  expected?: string;
  actual?: string;
}
