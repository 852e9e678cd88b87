Module Program
    Private Declare Function Calc Lib "calc" Alias "base_value" () As Integer

    Sub Main()
        Console.WriteLine("variable " & Environment.GetEnvironmentVariable("CALC"))
        Console.WriteLine("basic " & Calc())
        Console.WriteLine("fsharp " & Chain.Top.Value())
        Try
            Chain.Top.Fail()
        Catch failure As Exception
            Console.WriteLine(failure.StackTrace)
        End Try
    End Sub
End Module
