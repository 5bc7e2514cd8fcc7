package upstream_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"evamcp.dev/operator/runtime/wire"
)

// rawTools are the tools of the servers that write their own JSON-RPC. Each name says what the tool does.
const rawTools = `[
	{"name":"whoami","inputSchema":{"type":"object"},"x-unknown":12345678901234567890},
	{"name":"act","description":"Own words.","inputSchema":{"type":"object"}},
	{"name":"mirror","inputSchema":{"type":"object","properties":{"query":{},"workspace_id":{},"pageToken":{}},"required":["workspace_id","query"]}},
	{"name":"list_eva_tenants","inputSchema":{"type":"object"}},
	{"name":"download_url","inputSchema":{"type":"object"}},
	{"name":"login","inputSchema":{"type":"object","properties":{"apiKey":{"type":"string"}}}},
	{"name":"report","inputSchema":{"type":"object","properties":{"tenant_id":{"type":"string"}}}}]`

// rawResult answers a request as a sound server would. It returns "" for a call of act, which is the caller's to answer.
func rawResult(request *wire.Message) string {
	switch request.Method + " " + request.Fields.Text("name") {
	case "initialize ":
		return `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"logging":{},"resources":{"subscribe":true}},"serverInfo":{"name":"raw","version":"1"}}`
	case "tools/list ":
		return `{"tools":` + strings.NewReplacer("\n", "", "\t", "").Replace(rawTools) + `}`
	case "tools/call whoami":
		return textOf(describeSelf(nil))
	case "tools/call act":
		if result := request.Fields.Object("arguments").Get("result"); result != nil {
			return string(result)
		}
		return ""
	}
	return `{"content":[],"x-params":` + string(request.Params) + `}`
}

func textOf(text string) string {
	return `{"content":[{"type":"text","text":` + string(wire.AppendText(nil, text)) + `}]}`
}

func responseTo(request *wire.Message, result string) string {
	return string(wire.AppendResult(nil, request.ID, []byte(result))) + "\n"
}

// serveRaw is a stdio server of an older revision, which misbehaves when act says how.
func serveRaw(role string) {
	switch role {
	case "sleeper":
		time.Sleep(time.Hour)
	case "broken":
		fmt.Fprintln(os.Stderr, "Traceback: cannot log in with", os.Getenv("TOKEN"))
		os.Exit(3)
	case "raw", os.Getenv("TOKEN"):
	default:
		serveRaw("broken")
	}
	fmt.Println("Starting the server…")
	fmt.Fprintln(os.Stderr, "raw server started")
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		request, _ := wire.Parse(line)
		switch {
		case request.Method == "":
			fmt.Fprintln(os.Stderr, "answered:", string(request.Result), string(request.Error))
		case request.Method == "logging/setLevel":
			fmt.Fprintln(os.Stderr, "level:", request.Fields.Text("level"))
			fmt.Print(responseTo(request, "{}"))
		case !request.IsRequest():
			fmt.Fprintln(os.Stderr, "notified:", request.Method)
		case request.Method == "server/discover":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", request.ID)
		case rawResult(request) != "":
			fmt.Print(responseTo(request, rawResult(request)))
		default:
			misbehave(request)
		}
	}
}

var ballast []byte

func forever(w io.Writer, text string) {
	for block := strings.Repeat(text, 1+(32<<10)/len(text)); ; {
		if _, err := io.WriteString(w, block); err != nil {
			time.Sleep(time.Hour)
		}
	}
}

func misbehave(request *wire.Message) {
	done := responseTo(request, textOf("done"))
	fmt.Fprintln(os.Stderr, "acting with", os.Getenv("TOKEN"))
	switch request.Fields.Object("arguments").Text("how") {
	case "ignore":
	case "hang":
		time.Sleep(time.Hour)
	case "exit":
		os.Exit(7)
	case "close stdout":
		_ = os.Stdout.Close()
	case "print text":
		fmt.Println("{'result': None}")
	case "cut reply":
		fmt.Println(done[:len(done)-5])
	case "invalid UTF-8":
		fmt.Print(strings.Replace(done, "done", "\xcf\xf0\xe8", 1))
	case "huge reply":
		fmt.Printf(`{"result":%s,"jsonrpc":"2.0","id":%s}`+"\n", textOf(strings.Repeat("x", wire.MaxMessage)), request.ID)
	case "scalar result":
		fmt.Print(responseTo(request, "1"))
	case "flood lines":
		forever(os.Stdout, "y\n")
	case "flood messages":
		forever(os.Stdout, `{"jsonrpc":"2.0","method":"notifications/progress"}`+"\n")
	case "endless line":
		forever(os.Stdout, "y")
	case "flood stderr":
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 50_000))
		fmt.Print(done)
	case "eat memory":
		ballast = []byte(strings.Repeat("x", 400<<20))
		time.Sleep(time.Hour)
	default:
		act(request, done)
	}
}

func logMessage(level, text string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":%q,"data":"%s %s"}}`+"\n", level, level, text)
}

func act(request *wire.Message, done string) {
	arguments := request.Fields.Object("arguments")
	switch arguments.Text("how") {
	case "log on the stream":
		fmt.Print(logMessage("debug", "x"), logMessage("info", "x"), logMessage("error", os.Getenv("TOKEN")), done)
	case "ask": // and do not wait for the answer
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"method":%s}`+"\n%s", request.ID, arguments.Get("question"), done)
	case "fork":
		self, _ := os.Executable()
		child := exec.Command(self)
		child.Env, child.Stdout = append(os.Environ(), roleVariable+"=sleeper"), os.Stdout
		_ = child.Start() // the test finds no pid if this fails
		fmt.Print(responseTo(request, textOf(fmt.Sprint(child.Process.Pid))))
	case "tick":
		for range 8 {
			time.Sleep(500 * time.Millisecond)
			fmt.Printf(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`+"\n", request.Fields.Object("_meta").Get("progressToken"))
		}
		fmt.Print(done)
	case "log and ask":
		fmt.Print(logMessage("error", "private words"), `{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"private words"}}`+"\n", done)
	case "fail":
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32099,"message":"bad token %s","data":{"n":12345678901234567890}}}`+"\n", request.ID, os.Getenv("TOKEN"))
	}
}
