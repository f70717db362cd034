import { AllCommunityModule, ModuleRegistry, createGrid } from "ag-grid-community";
import { MANY, mount, report } from "./state.js";

ModuleRegistry.registerModules([AllCommunityModule]);
createGrid(mount("<div style='height:400px; width:640px'></div>").firstChild, {
  columnDefs: [
    { field: "berth" },
    { field: "fee", editable: true },
    { field: "quay", editable: true, cellEditor: "agSelectCellEditor", cellEditorParams: { values: ["North", "South"] } },
  ],
  rowData: MANY.map((berth, number) => ({ berth, fee: 1000 + number, quay: "North" })),
  onCellValueChanged: ({ data, colDef, newValue }) => report(`${data.berth} ${colDef.field}`, newValue),
});
