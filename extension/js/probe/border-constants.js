// Generated from shared/src/probe: run `UPDATE_DOCS=1 cargo test -p tablane-shared` to rewrite it.
const BOXED_TEXT = -1;
const BARE_TEXT = -2;
const KEPT = -3;
const MAX_ELEMENTS = 250000;
const MAX_CHARACTERS = 32000000;
const REPORTED_ATTRIBUTES = new Set(["alt","autocomplete","class","colspan","content","contenteditable","disabled","draggable","href","id","itemprop","label","list","max","min","multiple","name","onclick","onmousedown","open","placeholder","property","readonly","required","role","scope","size","src","start","tabindex","title","type","datetime","inputmode","lang","loading","maxlength","reversed","rowspan","aria-colspan","aria-rowspan","aria-live","aria-colcount","aria-colindex","aria-rowindex","aria-busy","aria-checked","aria-current","aria-describedby","aria-disabled","aria-errormessage","aria-expanded","aria-hidden","aria-invalid","aria-label","aria-labelledby","aria-level","aria-modal","aria-placeholder","aria-pressed","aria-readonly","aria-required","aria-rowcount","aria-selected","aria-setsize","aria-controls","aria-haspopup","aria-multiselectable","aria-valuemax","aria-valuemin","aria-valuenow","aria-valuetext"]);
