// The types that the page's scripts share.

export type Child = Node | string | number | false | null | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => void)>;

/** The element that `h("tag.class")` makes. */
export type ElementOf<Spec extends string> = Spec extends `${infer Tag}.${string}`
  ? ElementOf<Tag>
  : Spec extends keyof HTMLElementTagNameMap
    ? HTMLElementTagNameMap[Spec]
    : HTMLElement;

/** A colour, with its name and its place in a legend. */
export interface Paint {
  rank: number;
  name: string;
  color: string;
}
