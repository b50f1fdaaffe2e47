package keymap

// The scopes. A pane's keys and a dialog's come before those of Global, and no dialog sees the global keys.
const (
	Global Scope = "global"
	Oplog  Scope = "oplog"
	Forks  Scope = "forks"
	Drift  Scope = "drift"
	Plan   Scope = "plan"
	// Dialog is for a dialog that the user only reads, and Input for one that takes typing.
	Dialog Scope = "dialog"
	Input  Scope = "input"
)

// The actions, by the names that a user's [keys] table gives them.
const (
	FocusOplog   Action = "focus_oplog"
	FocusForks   Action = "focus_forks"
	FocusDrift   Action = "focus_drift"
	FocusPlan    Action = "focus_plan"
	NextPane     Action = "next_pane"
	PreviousPane Action = "previous_pane"
	Down         Action = "down"
	Up           Action = "up"
	PageDown     Action = "page_down"
	PageUp       Action = "page_up"
	Top          Action = "top"
	Bottom       Action = "bottom"
	ScrollDown   Action = "scroll_down"
	ScrollUp     Action = "scroll_up"
	Enter        Action = "enter"
	Right        Action = "right"
	Left         Action = "left"
	Back         Action = "back"
	NextTab      Action = "next_tab"
	PreviousTab  Action = "previous_tab"
	Zoom         Action = "zoom"
	Search       Action = "search"
	Copy         Action = "copy"
	Undo         Action = "undo"
	Redo         Action = "redo"
	Write        Action = "write"
	Discard      Action = "discard"
	Import       Action = "import"
	SwitchSchema Action = "switch_schema"
	Refresh      Action = "refresh"
	Cancel       Action = "cancel"
	Palette      Action = "palette"
	Help         Action = "help"
	Suspend      Action = "suspend"
	Quit         Action = "quit"

	Add           Action = "add"
	Rename        Action = "rename"
	Revise        Action = "revise"
	Remove        Action = "remove"
	Revert        Action = "revert"
	EditTail      Action = "edit_tail"
	Seal          Action = "seal"
	Unseal        Action = "unseal"
	Find          Action = "find"
	Browse        Action = "browse"
	RewriteModels Action = "rewrite_models"
	RewriteCode   Action = "rewrite_code"
	Uses          Action = "uses"
	EditDDL       Action = "edit_ddl"
	NextHazard    Action = "next_hazard"

	Accept      Action = "accept"
	AcceptDirty Action = "accept_dirty"
	Swap        Action = "swap"

	Source   Action = "source"
	Defer    Action = "defer"
	GoBack   Action = "go_back"
	Unanswer Action = "unanswer"

	Phases            Action = "phases"
	Compare           Action = "compare"
	CheckRows         Action = "check_rows"
	MakeCurrent       Action = "make_current"
	Direction         Action = "direction"
	Online            Action = "online"
	From              Action = "from"
	Export            Action = "export"
	Rehearse          Action = "rehearse"
	Build             Action = "build"
	RenameModel       Action = "rename_model"
	RenameModelColumn Action = "rename_model_column"

	Confirm  Action = "confirm"
	Complete Action = "complete"
	Previous Action = "previous"
	NewLine  Action = "new_line"
	Editor   Action = "editor"
)

type keys = []string

// table is in the order that the footer, the help and the docs show.
var table = []Binding{
	{Oplog, Add, keys{"a"}, "add", "Add an op through a form"},
	{Oplog, Find, keys{"f"}, "find", "Find a table, column or other element, and list the ops that made it"},
	{Oplog, Rename, keys{"r"}, "rename", "Rename what this op is about"},
	{Oplog, Revise, keys{"e"}, "edit", "Revise this op"},
	{Oplog, Remove, keys{"d"}, "remove", "Remove this op from the log"},
	{Oplog, Seal, keys{"s"}, "seal", "Seal the log up to this op, or all of it"},
	{Oplog, RewriteModels, keys{"m"}, "fix models", "Rewrite the models that a rename breaks"},
	{Oplog, Revert, keys{"t"}, "revert", "Add the ops that take this op back"},
	{Oplog, Browse, keys{"b"}, "browse", "Browse the schema as it was after this op"},
	{Oplog, Uses, keys{"W"}, "uses", "List the views, routines, models and queries that use a column or other element"},
	{Oplog, EditDDL, keys{"o"}, "edit DDL", "Edit a routine, view, table, policy or trigger in $EDITOR"},
	{Oplog, RewriteCode, keys{"M"}, "", "Rewrite the routines and query files that a rename breaks"},
	{Oplog, NextHazard, keys{"n"}, "", "Go to the next op that fails or has a hazard"},
	{Oplog, EditTail, keys{"E"}, "", "Edit the unsealed ops in $EDITOR"},
	{Oplog, Unseal, keys{"U"}, "", "Remove the last seal"},

	{Forks, Accept, keys{"a"}, "close fork", "Close the fork in the order shown"},
	{Forks, Swap, keys{"s"}, "swap order", "Put the other branch first"},
	{Forks, Remove, keys{"d"}, "drop", "Leave an op out"},
	{Forks, Revise, keys{"e"}, "edit", "Revise an op"},
	{Forks, AcceptDirty, keys{"A"}, "accept dirty", "Close the fork although ops fail, to fix them in the oplog"},

	{Drift, Accept, keys{"a"}, "accept", "Put the changes into the draft"},
	{Drift, Defer, keys{"d"}, "defer", "Leave this question for later"},
	{Drift, GoBack, keys{"b"}, "back", "Go back to the question answered last"},
	{Drift, Unanswer, keys{"u"}, "unanswer", "Take this answer back"},
	{Drift, Source, keys{"o"}, "source", "Choose the file or target to compare with"},

	{Plan, CheckRows, keys{"C"}, "check rows", "Count the target's rows that would break a rule or be lost"},
	{Plan, Compare, keys{"v"}, "side by side", "Show another target beside this one"},
	{Plan, Direction, keys{"d"}, "up/down", "Flip the direction"},
	{Plan, Export, keys{"e"}, "export", "Save the script to a file, or into a migration runner's folder"},
	{Plan, Rehearse, keys{"r"}, "rehearse", "Run the script up and down on a throwaway server"},
	{Plan, Build, keys{"b"}, "build", "Run the current target's moves and build its models"},
	{Plan, Online, keys{"o"}, "online", "Use steps that let writes go on, or plain ones"},
	{Plan, Phases, keys{"p"}, "phases", "Show the window as a rolling deploy, in two phases"},
	{Plan, NextHazard, keys{"n"}, "next hazard", "Go to the next step with a hazard"},
	{Plan, From, keys{"f"}, "", "Say which op this target is at"},
	{Plan, MakeCurrent, keys{"t"}, "", "Make this the current target"},
	{Plan, RenameModel, keys{"m"}, "", "Rename a model and keep its rows"},
	{Plan, RenameModelColumn, keys{"M"}, "", "Rename a model's column and keep its history"},

	{Global, Undo, keys{"z"}, "undo", "Undo the last decision"},
	{Global, Redo, keys{"Z"}, "redo", "Redo it"},
	{Global, Write, keys{"w"}, "write", "Review the draft, and write it"},
	{Global, Discard, keys{"X"}, "", "Discard the draft"},
	{Global, Import, keys{"i"}, "import", "Import a file, folder or URL"},
	{Global, SwitchSchema, keys{"S"}, "", "Switch to another schema"},
	{Global, Search, keys{"/"}, "", "Search the list"},
	{Global, Copy, keys{"c", "ctrl+o"}, "", "Copy the SQL or text shown to the clipboard"},
	{Global, Refresh, keys{"R"}, "", "Read the files and databases again"},
	{Global, Cancel, keys{"x"}, "cancel", "Cancel the work in progress"},
	{Global, FocusOplog, keys{"1"}, "", "Go to the Oplog pane"},
	{Global, FocusForks, keys{"2"}, "", "Go to the Forks pane"},
	{Global, FocusDrift, keys{"3"}, "", "Go to the Drift pane"},
	{Global, FocusPlan, keys{"4"}, "", "Go to the Plan pane"},
	{Global, NextPane, keys{"tab"}, "", "Go to the next pane"},
	{Global, PreviousPane, keys{"shift+tab"}, "", "Go to the previous pane"},
	{Global, Down, keys{"j", "down"}, "", "Move down"},
	{Global, Up, keys{"k", "up"}, "", "Move up"},
	{Global, PageDown, keys{"pgdown", "."}, "", "Move a page down"},
	{Global, PageUp, keys{"pgup", ","}, "", "Move a page up"},
	{Global, Top, keys{"g", "home"}, "", "Move to the top"},
	{Global, Bottom, keys{"G", "end"}, "", "Move to the bottom"},
	{Global, Enter, keys{"enter", "space"}, "", "Go into the detail, or take the choice under the cursor"},
	{Global, Right, keys{"l", "right"}, "", "Go into the detail"},
	{Global, Left, keys{"h", "left"}, "", "Go back to the list"},
	{Global, Back, keys{"esc"}, "", "Go back: leave the detail, the search or the zoom"},
	{Global, ScrollDown, keys{"J", "ctrl+d"}, "", "Scroll the detail down"},
	{Global, ScrollUp, keys{"K", "ctrl+u"}, "", "Scroll the detail up"},
	{Global, NextTab, keys{"]"}, "", "Show the detail's next tab"},
	{Global, PreviousTab, keys{"["}, "", "Show its previous tab"},
	{Global, Zoom, keys{"+"}, "", "Zoom: the detail alone, the list alone, both"},
	{Global, Palette, keys{":", "ctrl+p"}, "", "Open the command palette"},
	{Global, Help, keys{"?"}, "keys", "List and search the keys"},
	{Global, Suspend, keys{"ctrl+z"}, "", "Suspend"},
	{Global, Quit, keys{"q", "ctrl+c"}, "", "Quit"},

	{Dialog, Confirm, keys{"y"}, "", "Say yes: write, discard, build"},
	{Dialog, Back, keys{"esc", "n", "q", "ctrl+c"}, "", "Close the dialog, or cancel its work"},
	{Dialog, Enter, keys{"enter"}, "", "Close a dialog that asks nothing"},
	{Dialog, Down, keys{"j", "down"}, "", "Scroll down"},
	{Dialog, Up, keys{"k", "up"}, "", "Scroll up"},
	{Dialog, PageDown, keys{"pgdown", "space", "J", "ctrl+d"}, "", "Scroll a page down"},
	{Dialog, PageUp, keys{"pgup", "K", "ctrl+u"}, "", "Scroll a page up"},
	{Dialog, Top, keys{"g", "home"}, "", "Scroll to the top"},
	{Dialog, Bottom, keys{"G", "end"}, "", "Scroll to the bottom"},
	{Dialog, NextTab, keys{"]", "tab"}, "", "Show the next tab"},
	{Dialog, PreviousTab, keys{"[", "shift+tab"}, "", "Show the previous tab"},
	{Dialog, Copy, keys{"c", "ctrl+o"}, "", "Copy the text shown"},
	{Dialog, Suspend, keys{"ctrl+z"}, "", "Suspend"},

	{Input, Enter, keys{"enter"}, "", "Take what is typed or picked"},
	{Input, Complete, keys{"tab"}, "", "Complete, or go to the next field"},
	{Input, Previous, keys{"shift+tab"}, "", "Go to the previous field"},
	{Input, Down, keys{"down", "ctrl+n"}, "", "Go to the next match, line or field"},
	{Input, Up, keys{"up", "ctrl+p"}, "", "Go to the previous match, line or field"},
	{Input, NewLine, keys{"ctrl+j", "alt+enter"}, "", "Start a new line in a form's SQL or text"},
	{Input, Editor, keys{"ctrl+g"}, "", "Edit a form's SQL or text in $EDITOR"},
	{Input, PageDown, keys{"pgdown"}, "", "Scroll down"},
	{Input, PageUp, keys{"pgup"}, "", "Scroll up"},
	{Input, Back, keys{"esc", "ctrl+c"}, "", "Close"},
	{Input, Suspend, keys{"ctrl+z"}, "", "Suspend"},
}
