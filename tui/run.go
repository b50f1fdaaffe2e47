package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"example.com/retrofit/keymap"
	"example.com/retrofit/views/paint"
)

// tidyUp is how long cancelled work gets to roll back before the program ends.
const tidyUp = 500 * time.Millisecond

// Run shows the UI on the terminal until the user quits or the context ends.
func Run(ctx context.Context, start Start) error {
	keys, err := keymap.Load()
	if err != nil {
		return err
	}
	return run(ctx, func(ctx context.Context) *app { return newApp(ctx, start, keys) })
}

func run(ctx context.Context, open func(context.Context) *app) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	p := &program{app: open(ctx), screen: screen{out: os.Stdout, theme: paint.NewTheme(os.Getenv("NO_COLOR") == "")}}
	p.app.width, p.app.height, _ = term.GetSize(os.Stdout.Fd()) // Bubble Tea sends the size too, a moment later
	p.app.outside = outside{func(text string) { p.screen.write(ansi.SetSystemClipboard(text)) }, p.app.runEditor}
	go p.app.watch()
	go p.app.stopOnInterrupt(interrupts(), stop)
	_, err := tea.NewProgram(p, tea.WithContext(ctx), tea.WithoutSignalHandler(), tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(1)).Run()
	stop()
	p.app.cancelAll()
	tidied := make(chan struct{})
	go func() {
		p.app.workers.Wait()
		close(tidied)
	}()
	select {
	case <-tidied:
	case <-time.After(tidyUp):
	}
	if errors.Is(err, tea.ErrProgramPanic) {
		return tea.ErrProgramPanic
	}
	return err
}

// program is the app as Bubble Tea sees it.
type program struct {
	app    *app
	screen screen
}

// handedBack says that the terminal is the program's again, after an editor.
type handedBack struct{ then posted }

func (p *program) Init() tea.Cmd { return p.listen }

func (p *program) listen() tea.Msg {
	select {
	case then := <-p.app.inbox:
		return then
	case <-p.app.ctx.Done():
		return nil
	}
}

func (p *program) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	a := p.app
	a.commands = nil
	switch message := message.(type) {
	case posted:
		a.commands = append(a.commands, p.listen)
	case tea.WindowSizeMsg:
		p.screen.forget()
	case tea.ResumeMsg:
		p.resume()
	case handedBack:
		p.resume()
		message.then()
	}
	a.update(message)
	return p, tea.Batch(a.commands...)
}

func (p *program) resume() {
	p.screen.forget()
	p.app.commands = append(p.app.commands, tea.EnableMouseCellMotion)
}

func (p *program) View() string { return p.screen.paint(p.app.frame()) }
